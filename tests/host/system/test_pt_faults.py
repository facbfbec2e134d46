"""Each of the emulator's faults is noticed, and each test of the pt suite is seen to fail."""

import json
import re
from typing import NamedTuple

import pytest

from support.command import QUICK, ROOT
from support.pt_suite import HIGH_MEMORY

NO_GP = "raises no #GP"
WRONG_STEP = r"step \d+ went to waypoint"
NO_ERROR = "STATUS.Error is not set"


class Boot(NamedTuple):
    """Faults share a boot where none of them disturbs the tests of another."""

    # For each fault, the tests that must FAIL, each with a pattern for its reason.
    faults: dict[str, dict[str, str]]
    flags: tuple[str, ...] = ()


def each(reason, names):
    return {f"pt.{name}": reason for name in names.split()}


BOOTS = [
    Boot({"ignore-base-write": {"suspend.snapshot-single": r"\(page 0\).* OUTPUT_BASE=0x0 "}}),
    Boot({"stale-offset": {"suspend.snapshot-topa": r"resumed at offset 0x\w+000, expected"}}),
    Boot({"overrun": {
        **each("stray write at .*, just past the end of region",
               "single-wrap single-small single-large single-lapped topa-end topa-sizes "
               "topa-entries topa-chain topa-long-table topa-end-size topa-lapped"),
        **each(r"stray write at 0x1\w{8}-", "single-above-4g topa-above-4g")}}, HIGH_MEMORY),
    Boot({"ignore-stop": each("lacks Stopped", "topa-stop topa-restart topa-int-stop"),
          "silent-error": each(NO_ERROR, "error-mask-hole error-range-alignment "
                                         "error-range-offset"),
          "bad-timing": {"pt.timing-off": "settings allow none", "pt.tsc": "RDTSC gave",
                         "pt.cbr": "ratio of 0", "pt.mtc": "0 MTC packets",
                         "pt.tma": "no TMA follows", "pt.cyc": "add up to 0 cycles",
                         "pt.cyc-threshold": "below the threshold"},
          "bad-cpuid": {"pt.cpuid": "more address ranges than"}}),
    Boot({"lost-pmi": each(r"no PMI came.* LVT performance entry is 0x400 \(NMI, not masked",
                           "topa-int topa-int-stop"),
          "lost-psb": {"pt.psb-contents": "no periodic PSB", "pt.psb-frequency": "1 PSBs in",
                       "pt.byte-count": "from 0 to 0"},
          "no-gp": each(NO_GP, "gp-absent-msr gp-ctl-reserved gp-ctl-feature gp-mtc-freq "
                               "gp-cyc-thresh gp-psb-freq gp-addr-cfg gp-status-reserved "
                               "gp-base-reserved gp-cr3-match-reserved gp-not-canonical "
                               "gp-no-single-range gp-while-tracing gp-while-stopped "
                               "gp-ctl-while-tracing")}, ("--cpu", "cometlake")),
    Boot({"drop-packets": {**each(WRONG_STEP, "resume single-offset single-large topa-chain "
                                              "filter-os-user"),
                           "pt.known-path": "is wrong or missing", "host.decode": "libipt stops"}}),
    Boot({"silent-error": each(NO_ERROR, "error-entry-reserved error-entry-address "
                                         "error-region-alignment error-table-alignment "
                                         "error-region-offset error-end-markers error-end-first "
                                         "error-single-entry"),
          "late-flush": {"pt.frozen": "after the trace was disabled"},
          "shared-msrs": {"pt.per-cpu": "after writes on cpu 1: OUTPUT_BASE"}},
         ("--cpu", "broadwell", "--smp", "2", "on_cpus=0")),
    Boot({"ignore-filters": {
        **each(WRONG_STEP, "filter-os filter-user filter-cr3 filter-range filter-ranges "
                           "filter-bounds"),
        **each("lacks Stopped", "trace-stop trace-stop-overlap"),
        "pt.filter-exit": "lacks TIP.PGE",
        "pt.status-enables": r'expected "STATUS=0x4 \(TriggerEn\)", saw .*ContextEn',
        "pt.no-ret-compression": "DisRETC demands", "pt.no-branches": "settings allow none"}}),
    Boot({"stuck-bits": {
        **each(r'expected "\w+=0x.*", saw "', "msrs-present ctl-bits status-bits base-bits "
                                              "mask-bits cr3-match-bits range-bits"),
        **each("only software may clear it", "sticky-stopped sticky-error"),
        "pt.reset-values": "neither its reset value nor"}}),
    Boot({"wrong-ip": {
        "pt.enable-packets": "lacks TIP.PGE", "pt.disable-packets": "lacks FUP",
        "pt.fault": "lacks FUP", "pt.nmi": "no TIP returns there", "pt.pip": "lacks PIP",
        "pt.ptwrite": "lacks PTW"}}, ("--cpu", "alderlake")),
]

# What a sound CPU or its firmware may do: the exit status, and the finding.
FINDINGS = {
    "keep-state": (77, "the PT registers kept their values through S3"),
    "garbage-after-wake": (0, "the PT registers came back neither reset nor ours"),
    "firmware-tracing": (0, "firmware left a trace running at wake"),
    "firmware-scribble": (0, r"firmware changed memory during the sleep: .*0x7c00-0x7c2f"),
}


def listed(ptwake, what):
    return {line.split()[0] for line in ptwake("list", what).stdout.splitlines()}


def test_every_fault_is_covered(ptwake):
    """By the tables above, or by a test that gives it."""
    sources = "".join(file.read_text() for file in (ROOT / "tests/host/system").glob("*.py"))
    covered = {*FINDINGS, *(fault for boot in BOOTS for fault in boot.faults),
               *re.findall(r'(?:"--fault",\s+"|"fault=)([\w-]+)"', sources)}
    assert listed(ptwake, "faults") <= covered


def test_every_pt_test_that_judges_is_seen_to_fail(ptwake):
    suite = {name for name in listed(ptwake, "tests") if name.startswith("pt.")}
    failing = {name for boot in BOOTS for failures in boot.faults.values() for name in failures}
    assert len(suite) >= 40
    assert suite - failing == {"pt.fingerprint"}


@pytest.mark.parametrize("boot", BOOTS, ids=lambda boot: " ".join(boot.faults))
def test_a_fault_fails_its_tests(ptwake, boot):
    failures = {name: reason for each in boot.faults.values() for name, reason in each.items()}
    tests = ",".join(name for name in failures if not name.startswith("host."))
    outcome = ptwake(*QUICK, *(f"--fault={fault}" for fault in boot.faults), *boot.flags,
                     "scan=low", *["traces_kib=0"] * ("host.decode" not in failures),
                     f"tests={tests}")
    assert outcome.status == 1
    for name, reason in failures.items():
        result = outcome.results[name]
        assert result.verdict == "FAIL" and re.search(reason, result.reason), name


@pytest.fixture(scope="module")
def broken_hybrid(ptwake, tmp_path_factory):
    out = tmp_path_factory.mktemp("broken")
    return ptwake(*QUICK, "--cpu", "alderlake", "--smp", "3", "--out", out, "--fault", "overrun",
                  "--fault", "skl014", "--fault", "ignore-stop",
                  "tests=pt.single-small,pt.topa-stop,pt.filter-exit"), out


def test_an_erratum_that_the_model_has_mended_fails(broken_hybrid):
    verdict, reason = broken_hybrid[0].results["pt.filter-exit"]
    assert verdict == "FAIL" and "compare erratum SKL014" in reason


def test_a_failure_names_each_cpu_and_logs_what_it_saw(broken_hybrid):
    outcome = broken_hybrid[0]
    assert outcome.results["pt.topa-stop"].reason.endswith(
        "; failed on 3 of 3 CPUs: P cores 0,2 and E core 1")
    log = outcome.stdout.partition("# test: name=pt.topa-stop")[2].partition("not ok")[0]
    for line in ("failed: core=P cpus=0,2", "failed: core=E cpus=1",
                 "registers: at=failure cpu=2 ", r"  CTL=0x2104 \(OS ToPA BranchEn\)",
                 r"  entry 0 is \w+: 64 KiB at \w+, STOP", r"  entry 2 is \w+: END",
                 "the trace in the buffer .* on cpu 1:", r"trace: .* cpu=2 .* size=\d{4} "):
        assert re.search(f"^# {line}", log, re.M), line


def test_the_report_alone_shows_an_overrun(ptwake, broken_hybrid):
    out = broken_hybrid[1]
    tests = json.loads((out / "results.json").read_text())["runs"][0]["tests"]
    test = next(test for test in tests if test["name"] == "pt.single-small")
    areas = {area["role"]: (int(area["start"], 0), area["size"]) for area in test["memory"]}
    assert sum(areas["buffer"]) == areas["stray"][0]
    assert test["dumps"][0]["bytes"].startswith("02820282")
    assert "just past the end of region 0" in (out / "report.html").read_text()
    # This range is too small to keep a PSB.
    assert re.search(r"pt.single-small, CPU 0.*\n(.*\n){1,6}\w+ TIP ", ptwake("decode", out).stdout)


@pytest.mark.parametrize("fault", FINDINGS)
def test_what_firmware_may_do_is_a_finding(ptwake, fault):
    status, finding = FINDINGS[fault]
    outcome = ptwake(*QUICK, "--fault", fault, "scan=low",
                     "tests=suspend.snapshot-*,suspend.normal-topa,pt.known-path")
    assert outcome.status == status
    assert set(outcome.verdicts.values()) <= {"PASS", "SKIP"}
    assert re.search(f"^# finding: {finding}", outcome.stdout, re.MULTILINE)


def test_registers_that_firmware_left_programmed_are_a_finding(ptwake):
    outcome = ptwake(*QUICK, "--fault", "firmware-tracing", "--smp", "2", "tests=pt.reset-values")
    assert outcome.status == 0
    assert re.findall(r"^# finding: cpu (\d): .* left trace MSRs programmed: CTL=0x200c \(OS ",
                      outcome.stdout, re.MULTILINE) == ["0", "1"]


def test_a_tsc_that_restarts_spoils_nothing(ptwake):
    outcome = ptwake(*QUICK, "--fault", "tsc-restart", "scan=low",
                     "tests=suspend.snapshot-topa,pt.tsc")
    assert set(outcome.verdicts.values()) == {"PASS"}
    start, end = re.search(r"^# window: .* from=(\w+) to=(\w+)", outcome.stdout, re.M).groups()
    assert int(end, 16) < int(start, 16)
