"""The emulator's faults that the main job must catch on the machine, with no help from the host."""

import re
from typing import NamedTuple

from .command import Outcome

SINGLE, TOPA, NORMAL = "suspend.snapshot-single", "suspend.snapshot-topa", "suspend.normal-topa"


class Fault(NamedTuple):
    tests: tuple[str, ...]  # each fails, unless the CPU lacks its mode
    reason: str  # a regular expression
    flags: tuple[str, ...] = ()


FAULTS = {
    "ignore-base-write": Fault((SINGLE, TOPA, NORMAL), "outside its buffer|is not the buffer"),
    "stale-offset": Fault((TOPA,), "resumed at offset"),
    "overrun": Fault((SINGLE, TOPA, NORMAL), r"outside its buffer, at .*\(guard pages\)"),
    "wild-write": Fault((SINGLE, TOPA, NORMAL), r"0x8000a40-0x8000a57 \(free RAM\)",
                        ("--mem", "160M", "scan=auto")),
    "late-flush": Fault((SINGLE, TOPA, NORMAL), "went on after TraceEn was cleared"),
    "ignore-stop": Fault((NORMAL,), "ran past its ToPA STOP entry"),
    "lost-pmi": Fault((NORMAL,), "no PMI came"),
    "shared-msrs": Fault((TOPA,), "as other CPUs wrote theirs", ("--smp", "2")),
}


def assert_caught(outcome: Outcome, fault: str) -> None:
    assert outcome.status == 1
    assert "# end: status=1\n" in outcome.stdout
    for test in FAULTS[fault].tests:
        verdict, reason = outcome.results[test]
        assert (verdict == "FAIL" and re.search(FAULTS[fault].reason, reason)
                or (test, reason) == (SINGLE, "the CPU has no single-range output")), test
