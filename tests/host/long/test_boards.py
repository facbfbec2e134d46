"""The boards of test_firmware.py that take long to boot or to watch."""

import pytest

from board import acpi
from board.arguments import RESET, VIRTUAL_TIME, tables
from support.command import QUICK, ptwake

ONE_TEST = "tests=suspend.pt-off"


def test_no_pit_hpet_or_8042():
    outcome = ptwake("run", "--wake", "now", "--smp", "2", "tests=suspend.snapshot-topa",
                     "--", "-machine", "pit=off,hpet=off,i8042=off")
    assert outcome.status == 0


WDAT_RESET, WDAT_STOP = 0x01, 0x0b


@pytest.mark.parametrize("can_stop, option, shown", [
    (True, "disable=tco", "# watchdog: WDAT, now stopped"),
    (False, "disable=tco", "the WDAT watchdog cannot be stopped, so it is fed"),
    (True, "disable=wdat", RESET),
], ids=["stopped", "fed", "left-alone"])
def test_a_wdat_watchdog(tmp_path, can_stop, option, shown):
    actions = {WDAT_RESET: (0x443, 11), **({WDAT_STOP: (0x441, 0)} if can_stop else {})}
    (tmp_path / "wdat").write_bytes(acpi.wdat(actions))
    outcome = ptwake(*QUICK, "--cpu", "none", ONE_TEST, "cycles=2", "awake=20", "sleep=100", option,
                     "--", *VIRTUAL_TIME, "-device", "ib700", *tables(tmp_path, "ib700"),
                     "-acpitable", f"file={tmp_path}/wdat")
    assert shown in outcome.stdout + outcome.stderr
    assert outcome.status == (3 if shown == RESET else 0)
