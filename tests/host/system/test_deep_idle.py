"""suspend.deep-idle, on the emulator's C-states."""

import pytest

from board.arguments import tables
from support.command import QUICK
from support.notes import lines

TEST = "suspend.deep-idle"
RUN = (*QUICK, f"tests={TEST}", "--c-states")


def test_the_trace_goes_on_inside_firmwares_calls(ptwake, tmp_path):
    outcome = ptwake(*RUN, "--smp", "2", "--", *tables(tmp_path, "lps0"))
    assert outcome.status == 0
    assert outcome.verdicts["host.decode"] == outcome.verdicts["host.emulator-log"] == "PASS"
    assert (tmp_path / "said").read_text().split() == [f"_DSM={n}" for n in (0, 3, 5, 6, 4)]
    assert lines(outcome, "residency") == [{"state": "core-C7", "cpus": "0-1"}]
    assert "deep idle, which reached core-C7. That is not S3." in outcome.stdout
    assert "deep-idle" in lines(outcome, "scope")[0]["state"].split(",")


def test_the_rtc_ends_the_wait_if_the_timer_does_not_and_firmware_can_be_left_out(ptwake, tmp_path):
    outcome = ptwake(*RUN, "inject=no-idle-timer", "disable=lps0", "--", *tables(tmp_path, "lps0"))
    assert outcome.status == 0
    assert lines(outcome, "idle") == [{"hint": "0x60", "lps0": "0", "ended_by": "rtc"}]
    assert (tmp_path / "said").read_text() == ""


def test_a_cpu_that_loses_its_trace_registers_fails(ptwake):
    outcome = ptwake(*RUN, "--smp", "2", "--fault", "idle-loses-state")
    assert outcome.status == 1
    assert "IA32_RTIT_CTL after deep idle: expected 0x" in outcome.results[TEST].reason
    assert outcome.stdout.count(f"# {TEST}: cycle 1: cpu ") >= 2


@pytest.mark.parametrize("flags, why", [
    (("--c-states", "--fault", "idle-demoted"), "no state deeper than C1"), ((), "MWAIT")])
def test_it_claims_no_state_that_was_not_reached(ptwake, flags, why):
    outcome = ptwake(*QUICK, f"tests={TEST}", *flags)
    assert outcome.status == 77 and why in outcome.results[TEST].reason
    assert "deep-idle" in lines(outcome, "scope")[0]["untested"].split(",")
