"""The pt suite on sound CPUs. `make test-pt-matrix` has every profile, and the suspend suite."""

import re
import zlib

import pytest

from support.command import QUICK
from support.pt_suite import ERRATA, fingerprint, run_sound, tolerated

# As real parts were measured, by MSR: its value, the ignored bits and the bits that fault.
MEASURED = {
    "broadwell": {0x560: (0, 0, 0xffffff800000007f), 0x561: (0x7f, 0x70000007f, 0xffffff80),
                  0x570: (0x2100, 0x2100, 0xffffffffffffd272), 0x571: (0, 7, 0xffffffffffffffc8),
                  0x572: (0, 0, 0xffff00000000001f)},
    "skylake": {0x560: (0, 0, 0xffffff800000007f), 0x561: (0x7f, 0xf0000007f, 0),
                0x570: (0, 0, 0xffffffccf887d070), 0x571: (0, 0xf00000007, 0xfffe0000ffffffc8),
                0x572: (0, 0, 0xfff),
                **dict.fromkeys(range(0x580, 0x584), (0, 0, 0xffff800000000000))},
}


def test_every_profile_is_in_the_matrix(ptwake):
    listed = {line.split()[0] for line in ptwake("list", "cpus").stdout.splitlines()}
    assert listed - {"none"} == set(ERRATA)


@pytest.mark.parametrize("profile, step", [("broadwell", 8), ("skylake", 16)])
def test_what_was_measured_is_a_note_even_with_no_errata(profile, step):
    outcome = run_sound(profile, "errata=none", "tests=pt.*")
    assert f"the output offset moves in steps of {step} bytes" in outcome.stdout
    assert "like real parts of this model, it shows BDM70" in outcome.stdout
    *lines, last = fingerprint(outcome)
    assert last == f"crc={zlib.crc32(''.join(lines).encode()):#010x}"
    found = re.findall(r"msr=(\w+) reset=(\w+) kept=\w+ ignored=(\w+) faults=(\w+)", outcome.stdout)
    assert {int(msr, 0): tuple(int(bits, 0) for bits in rest)
            for msr, *rest in found} == MEASURED[profile]


def test_a_cpu_with_slack_and_the_coarsest_offset_passes():
    run_sound("icelake", "--slack", "--offset-step", "64", "tests=pt.*")


def test_a_coarser_offset_fails_and_shows_in_the_fingerprint(ptwake):
    outcome = ptwake(*QUICK, "--offset-step", "128", "tests=pt.fingerprint,pt.mask-bits")
    assert outcome.status == 1
    assert re.search("^# fingerprint: .* msr=0x561 .* ignored=0x7f0000007f ", outcome.stdout, re.M)
    assert "steps of more than 64 bytes" in outcome.results["pt.mask-bits"].reason


@pytest.fixture(scope="module")
def hybrid(tmp_path_factory):
    out = tmp_path_factory.mktemp("hybrid")
    return run_sound("alderlake", "--out", out, "tests=pt.*"), out


def test_each_core_logs_its_own_cpuid_and_exports_its_own_trace(hybrid):
    outcome, out = hybrid
    assert outcome.verdicts["host.decode"] == "PASS"
    assert re.findall(r"^# cpuid: cpu=(\d) leaf=0x14 subleaf=0 .* ecx=(\w+)", outcome.stdout,
                      re.M) == [("0", "0x00000007"), ("1", "0x80000007")]
    assert sorted(file.name[-7:] for file in out.glob("*known-path*.pt")) == ["cpu0.pt", "cpu1.pt"]


def test_a_fingerprint_has_each_kind_of_core_and_can_be_replayed(ptwake, hybrid, tmp_path,
                                                                 tmp_path_factory):
    outcome, out = hybrid
    assert {"version=1 kinds=2", "kind=0 cpus=0", "kind=1 cpus=1"} <= set(fingerprint(outcome))
    pasted = tmp_path_factory.mktemp("mail") / "pasted.txt"  # with no line end after the checksum
    pasted.write_text("\n".join(f"# fingerprint: {line}" for line in fingerprint(outcome)))
    again = ptwake(*QUICK, "--cpu-from", pasted, "--smp", "2", "--out", tmp_path,
                   "tests=pt.fingerprint")
    assert fingerprint(again) == fingerprint(outcome)
    assert not re.search("^(enable|write) ", (tmp_path / "emulator.log").read_text(), re.M)
    assert re.search("^write ", (out / "emulator.log").read_text(), re.M)


@pytest.mark.parametrize("profile", ["broadwell", "skylake"])
def test_errata_none_tolerates_no_other_erratum(ptwake, profile):
    outcome = ptwake(*QUICK, "--cpu", profile, "--slack", "errata=none",
                     "tests=" + ",".join(ERRATA[profile]))
    assert outcome.status == 1 and not tolerated(outcome)
    for name, erratum in ERRATA[profile].items():
        assert outcome.verdicts[name] == "FAIL"
        assert f"compare erratum {erratum}" in outcome.results[name].reason


def test_an_erratum_excuses_its_own_model_and_is_reported(ptwake, tmp_path):
    """test_pt_faults.py has the same fault fail this test on another model."""
    outcome = ptwake(*QUICK, "--cpu", "alderlake", "--fault", "drop-packets",
                     "tests=pt.single-large", "--out", tmp_path)
    assert outcome.verdicts["pt.single-large"] == "SKIP"
    assert ("pt.single-large", "TGL052") in tolerated(outcome)
    assert "tolerated the erratum TGL052" in (tmp_path / "results.json").read_text()


def test_only_the_chosen_cpus_are_tested_and_their_traces_are_capped(ptwake):
    outcome = ptwake(*QUICK, "--smp", "4", "on_cpus=1,3", "trace_kib=4", "traces_kib=8",
                     "tests=pt.topa-lapped")
    assert outcome.status == 0 and outcome.verdicts["host.decode"] == "SKIP"
    assert set(re.findall(r"^# cpuid: cpu=(\d)", outcome.stdout, re.M)) == {"1", "3"}
    assert re.findall(r"^# trace: .* cpu=(\d) .* size=(\d+)", outcome.stdout,
                      re.M) == [("1", "4096")]
    assert "1 trace is not yet decoded; 1 left out by traces_kib=8" in outcome.stdout


def test_a_cpu_without_pt_skips_the_suite(ptwake):
    outcome = ptwake(*QUICK, "--cpu", "none", "tests=pt.*")
    assert outcome.status == 77 and set(outcome.verdicts.values()) == {"SKIP"}
