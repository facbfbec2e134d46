"""ACPI S4. Each sleep is a whole boot, so most cases are in long/test_s4_faults.py."""

from support.command import QUICK
from support.notes import lines
from support.s4 import QUICK_S4

NEITHER = ("--", "-global", "PIIX4_PM.disable_s3=1", "-global", "PIIX4_PM.disable_s4=1")


def test_only_the_unfixed_driver_overwrites_page_0_after_a_loss_of_power(ptwake):
    outcome = ptwake("run", "--wake", "now", "--smp", "2", "state=s4", *QUICK_S4,
                     "tests=suspend.snapshot-single,futex.s3")
    assert outcome.status == 0
    assert outcome.verdicts == {
        "suspend.control-single": "PASS", "suspend.snapshot-single": "PASS", "futex.s3": "SKIP",
        "host.emulator-log": "PASS", "host.decode": "PASS"}
    assert "overwrote physical page 0" in outcome.stdout
    assert "at=reset" not in outcome.stdout
    scope = lines(outcome, "scope")[0]
    assert (scope["state"], scope["sleeps"], scope["traced_cpus"]) == ("S4", "2", "2")
    assert "S3" in scope["untested"].split(",")


def test_the_skip_for_a_missing_s3_names_the_way_to_s4(ptwake):
    outcome = ptwake(*QUICK, *NEITHER[:3])
    assert outcome.status == 77
    assert "state=auto" in outcome.results["suspend.pt-off"].reason


def test_with_neither_state_there_is_no_verdict(ptwake):
    outcome = ptwake(*QUICK, "state=auto", *NEITHER)
    assert outcome.status == 77
    assert "S4" not in outcome.results["suspend.pt-off"].reason


def test_s4_says_that_it_needs_the_loader(ptwake):
    outcome = ptwake(*QUICK, "state=s4")
    assert outcome.status == 77
    assert "boot the stick by UEFI" in outcome.results["suspend.pt-off"].reason
