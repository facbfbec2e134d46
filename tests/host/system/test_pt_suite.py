"""The pt suite on sound CPUs: every profile passes, errata go by model, and traces are decoded."""

import re

import pytest

from support.command import QUICK

EVERYTHING = "tests=pt.*,suspend.snapshot-single,suspend.snapshot-topa,suspend.normal-topa"

# For each profile: the errata that it shows with slack, by the test that meets them.
ERRATA = {
    "broadwell": {"pt.topa-stop": "BDM49", "pt.pip": "BDM60"},
    "skylake": {"pt.filter-exit": "SKL014", "pt.cyc-threshold": "SKL069"},
    "cometlake": {"pt.cr3-match-bits": "SKL141"},
    "goldmont": {},
    "icelake": {"pt.filter-exit": "SKL014"},
    "alderlake": {},
}

# A SKIP must not pass for a PASS: these are all that a profile's CPUID may rule out.
ON_MOST = "pt.(per-cpu|.*-above-4g|gp-no-single-range|error-single-entry|ptwrite)"
SKIPS = {
    "broadwell": r"suspend.\w+-single|pt.(per-cpu|topa-above-4g|ptwrite|range-bits"
                 r"|gp-no(t-canonical|-single-range)"
                 r"|single-.*|topa-(entries|chain|long-table)|error-(mask|range)-.*|no-branches|pip"
                 r"|psb-frequency|byte-count|filter-(ranges?|bounds|exit)|trace-stop.*"
                 r"|mtc|tma|cyc.*)",
    "cometlake": r"suspend.\w+-single|pt.(per-cpu|topa-above-4g|error-single-entry|ptwrite"
                 r"|single-.*|error-(mask|range)-.*)",
    "goldmont": ON_MOST + "|pt.gp-cyc-thresh",
    "alderlake": "pt.(gp-no-single-range|error-single-entry)",
}
# QEMU puts some of this much memory above 4 GiB.
FLAGS = {"alderlake": ("--smp", "3", "--mem", "3600M")}


def tolerated(outcome):
    return set(re.findall(r'^# erratum: test=(\S+) \S+ tolerated="(\w+)', outcome.stdout, re.M))


def test_every_profile_is_covered(ptwake):
    listed = {line.split()[0] for line in ptwake("list", "cpus").stdout.splitlines()}
    assert listed - {"none"} == set(ERRATA)


@pytest.mark.parametrize("slack", [(), ("--slack",)], ids=["exact", "slack"])
@pytest.mark.parametrize("profile", ERRATA)
def test_a_sound_cpu_passes(ptwake, profile, slack):
    outcome = ptwake(*QUICK, "--cpu", profile, *slack, *FLAGS.get(profile, ()), EVERYTHING)
    assert outcome.status == 0
    for name, verdict in outcome.verdicts.items():
        assert verdict == "PASS" or re.fullmatch(SKIPS.get(profile, ON_MOST), name), name
    assert "programmed" not in outcome.stdout
    if slack:
        assert tolerated(outcome) >= set(ERRATA[profile].items())
    else:
        assert tolerated(outcome) <= {("pt.no-branches", "BDM106")}


@pytest.mark.parametrize("profile", ["broadwell", "skylake"])
def test_errata_none_tolerates_nothing(ptwake, profile):
    outcome = ptwake(*QUICK, "--cpu", profile, "--slack", "errata=none",
                     "tests=" + ",".join(ERRATA[profile]))
    assert outcome.status == 1 and not tolerated(outcome)
    for name, erratum in ERRATA[profile].items():
        assert outcome.verdicts[name] == "FAIL"
        assert f"compare erratum {erratum}" in outcome.results[name].reason


def test_an_erratum_of_another_model_is_no_excuse(ptwake, tmp_path):
    for profile, verdict in ("alderlake", "SKIP"), ("goldmont", "FAIL"):
        outcome = ptwake(*QUICK, "--cpu", profile, "--fault", "drop-packets",
                         "tests=pt.single-large", "--out", tmp_path)
        assert outcome.verdicts["pt.single-large"] == verdict
        assert (("pt.single-large", "TGL052") in tolerated(outcome)) == (verdict == "SKIP")
        report = (tmp_path / "results.json").read_text()
        assert ("tolerated the erratum TGL052" in report) == (verdict == "SKIP")


def test_each_core_logs_its_own_cpuid_and_exports_its_own_trace(ptwake, tmp_path):
    outcome = ptwake(*QUICK, "--cpu", "alderlake", "--smp", "2", "--out", tmp_path,
                     "tests=pt.known-path")
    assert outcome.verdicts["host.decode"] == "PASS"
    assert re.findall(r"^# cpuid: cpu=(\d) leaf=0x14 subleaf=0 .* ecx=(\w+)", outcome.stdout,
                      re.M) == [("0", "0x00000007"), ("1", "0x80000007")]
    assert sorted(file.name for file in tmp_path.glob("*.pt")) == [
        "trace-0001-pt.known-path-cpu0.pt", "trace-0002-pt.known-path-cpu1.pt"]


def test_traces_are_capped_and_the_verdict_says_so(ptwake):
    outcome = ptwake(*QUICK, "--smp", "2", "trace_kib=4", "traces_kib=8", "tests=pt.topa-lapped")
    assert outcome.status == 0 and outcome.verdicts["host.decode"] == "SKIP"
    assert re.findall(r"^# trace: .* size=(\d+)", outcome.stdout, re.M) == ["4096"]
    assert "1 trace is not yet decoded; 1 left out by traces_kib=8" in outcome.stdout


def test_a_cpu_without_pt_skips_the_suite(ptwake):
    outcome = ptwake(*QUICK, "--cpu", "none", "tests=pt.*")
    assert outcome.status == 77 and set(outcome.verdicts.values()) == {"SKIP"}
