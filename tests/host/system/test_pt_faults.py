"""Each of the emulator's faults is noticed, and each test of the pt suite is seen to fail."""

import re
from typing import NamedTuple

import pytest

from support.command import QUICK, ROOT

STRAY = "stray write at 0x"
NO_GP = "raises no #GP"
WRONG_STEP = r"step \d+ went to waypoint"
NO_ERROR = "STATUS.Error is not set"


class Case(NamedTuple):
    fault: str
    failures: dict[str, str]  # the tests that must FAIL, each with a pattern for its reason
    flags: tuple[str, ...] = ()


def each(reason, names):
    return {f"pt.{name}": reason for name in names.split()}


CASES = [
    Case("ignore-base-write", {"suspend.snapshot-single": r"\(page 0\).* OUTPUT_BASE=0x0 "}),
    Case("stale-offset", {"suspend.snapshot-topa": r"resumed at offset 0x\w+000, expected"}),
    Case("overrun", each(STRAY, "single-wrap single-small single-large single-lapped topa-end "
                                "topa-sizes topa-entries topa-chain topa-long-table topa-end-size "
                                "topa-lapped")),
    Case("overrun", each(r"stray write at 0x1\w{8}-", "single-above-4g topa-above-4g"),
         ("--mem", "3600M")),
    Case("ignore-stop", each("lacks Stopped", "topa-stop topa-restart topa-int-stop")),
    Case("lost-pmi", each("no PMI came", "topa-int topa-int-stop")),
    Case("no-gp", each(NO_GP, "gp-absent-msr gp-ctl-reserved gp-ctl-feature gp-mtc-freq "
                              "gp-cyc-thresh gp-psb-freq gp-addr-cfg gp-status-reserved "
                              "gp-base-reserved gp-cr3-match-reserved gp-not-canonical "
                              "gp-no-single-range gp-while-tracing gp-while-stopped "
                              "gp-ctl-while-tracing"), ("--cpu", "cometlake")),
    Case("drop-packets", {**each(WRONG_STEP, "resume single-offset topa-chain filter-os-user"),
                          **each("is wrong or missing", "known-path"),
                          "host.decode": "libipt stops"}),
    Case("silent-error", each(NO_ERROR, "error-mask-hole error-range-alignment "
                                        "error-range-offset")),
    Case("silent-error", each(NO_ERROR, "error-entry-reserved error-entry-address "
                                        "error-region-alignment error-table-alignment "
                                        "error-region-offset error-end-markers error-end-first "
                                        "error-single-entry"), ("--cpu", "broadwell")),
    Case("ignore-filters", {
        **each(WRONG_STEP, "filter-os filter-user filter-cr3 filter-range filter-ranges "
                           "filter-bounds"),
        **each("lacks Stopped", "trace-stop trace-stop-overlap"),
        "pt.filter-exit": "lacks TIP.PGE", "pt.status-enables": "saw .*ContextEn",
        "pt.no-ret-compression": "DisRETC demands", "pt.no-branches": "settings allow none"}),
    Case("stuck-bits", {
        **each("expected .*=0x.*, saw", "msrs-present ctl-bits status-bits base-bits mask-bits "
                                        "cr3-match-bits range-bits"),
        **each("only software may clear it", "sticky-stopped sticky-error"),
        "pt.reset-values": "neither its reset value nor"}),
    Case("bad-timing", {
        "pt.timing-off": "settings allow none", "pt.tsc": "RDTSC gave", "pt.cbr": "ratio of 0",
        "pt.mtc": "0 MTC packets", "pt.tma": "no TMA follows", "pt.cyc": "add up to 0 cycles",
        "pt.cyc-threshold": "below the threshold"}),
    Case("lost-psb", {"pt.psb-contents": "no periodic PSB", "pt.psb-frequency": "1 PSBs in",
                      "pt.byte-count": "from 0 to 0"}),
    Case("wrong-ip", {
        "pt.enable-packets": "lacks TIP.PGE", "pt.disable-packets": "lacks FUP",
        "pt.fault": "lacks FUP", "pt.nmi": "no TIP returns there", "pt.pip": "lacks PIP",
        "pt.ptwrite": "lacks PTW"}, ("--cpu", "alderlake")),
    Case("bad-cpuid", {"pt.cpuid": "more address ranges than"}),
    Case("shared-msrs", {"pt.per-cpu": "after writes on cpu 1: OUTPUT_BASE"}, ("--smp", "2")),
    Case("late-flush", {"pt.frozen": "after the trace was disabled"}),
]

# What a sound CPU or its firmware may do: the exit status, and the finding.
FINDINGS = {
    "keep-state": (77, "the PT registers kept their values through S3"),
    "garbage-after-wake": (0, "the PT registers came back neither reset nor ours"),
    "firmware-tracing": (0, "firmware left a trace running at wake"),
    "firmware-scribble": (0, r"firmware changed memory during the sleep: .*0x7c00-0x7c2f"),
}

# Faults that have a test of their own, and its file.
APART = {"wild-write": "test_suspend_paths.py", "tsc-restart": "test_pt_faults.py"}


def listed(ptwake, what):
    return {line.split()[0] for line in ptwake("list", what).stdout.splitlines()}


def test_every_fault_is_covered(ptwake):
    assert listed(ptwake, "faults") == {case.fault for case in CASES} | {*FINDINGS, *APART}
    for fault, file in APART.items():
        assert f'"--fault", "{fault}"' in (ROOT / "tests/host/system" / file).read_text()


def test_every_pt_test_is_seen_to_fail(ptwake):
    suite = {name for name in listed(ptwake, "tests") if name.startswith("pt.")}
    assert len(suite) >= 40
    assert suite - {"pt.fingerprint"} <= {name for case in CASES for name in case.failures}


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join([case.fault, *case.flags]))
def test_a_fault_fails_its_tests(ptwake, case):
    tests = ",".join(name for name in case.failures if not name.startswith("host."))
    outcome = ptwake(*QUICK, "--fault", case.fault, *case.flags, f"tests={tests}")
    assert outcome.status == 1
    for name, reason in case.failures.items():
        result = outcome.results[name]
        assert result.verdict == "FAIL" and re.search(reason, result.reason), name


@pytest.mark.parametrize("fault", FINDINGS)
def test_what_firmware_may_do_is_a_finding(ptwake, fault):
    status, finding = FINDINGS[fault]
    outcome = ptwake(*QUICK, "--fault", fault,
                     "tests=suspend.snapshot-*,suspend.normal-topa,pt.known-path")
    assert outcome.status == status
    assert set(outcome.verdicts.values()) <= {"PASS", "SKIP"}
    assert re.search(f"^# finding: {finding}", outcome.stdout, re.MULTILINE)


def test_registers_that_firmware_left_programmed_are_a_finding(ptwake):
    outcome = ptwake(*QUICK, "--fault", "firmware-tracing", "--smp", "2", "tests=pt.reset-values")
    assert outcome.status == 0
    assert re.findall(r"^# finding: cpu (\d): .* left trace MSRs programmed: CTL=0x200c ",
                      outcome.stdout, re.MULTILINE) == ["0", "1"]


def test_a_tsc_that_restarts_spoils_nothing(ptwake):
    outcome = ptwake(*QUICK, "--fault", "tsc-restart", "tests=suspend.snapshot-topa,pt.tsc")
    assert set(outcome.verdicts.values()) == {"PASS"}
    start, end = re.search(r"^# window: .* from=(\w+) to=(\w+)", outcome.stdout, re.M).groups()
    assert int(end, 16) < int(start, 16)
