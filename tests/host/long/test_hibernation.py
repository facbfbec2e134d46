"""Hibernation as a lab meets it: under UEFI, with the record, from the boot menu."""

import re

from support.pc import COM1, END, VERDICT_PAGE, Stick, switched_on, uefi
from support.resets import clearing_ram, log_after_reset, overwriting, wipe_alarm

HIBERNATE = "tests=suspend.hibernate"


def test_the_stick_holds_one_log_of_both_boots(tmp_path):
    stick = Stick(tmp_path, HIBERNATE, "end=poweroff")
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), *COM1) as pc:
        pc.until_off()
    assert stick.results() == ["0001/", "0001/results.ktap"]
    assert re.search(r"(?s)after the copy.*# reset: announced.*after the restore.*"
                     r"\nok 2 suspend.hibernate\n.*# end: status=0\n$", stick.log(1))


def test_a_choice_from_the_menu_outlives_cleared_ram(tmp_path):
    stick = Stick(tmp_path, "menu=600", "runtime=1")
    machine = [*uefi(tmp_path), *stick.plugged(), *COM1, *clearing_ram(tmp_path),
               "-global", "ICH9-LPC.disable_s3=1"]
    with switched_on(tmp_path, *machine) as pc:
        pc.hear("5  Safe mode")
        pc.press("2")
        log = pc.hear(END)
        page = pc.hear(VERDICT_PAGE)
    (planned,) = re.findall(r"^1\.\.(\d+)$", log, re.MULTILINE)
    assert f"ok {int(planned) - 1} suspend.hibernate # SKIP firmware cleared RAM" in log
    assert f"ok {planned} suspend.shutdown\n" in log and log.endswith("# end: status=77\n")
    assert "ptwake: SKIP" in page


def test_with_ram_and_the_alarm_both_wiped_the_loader_starts_no_run(tmp_path):
    stick = Stick(tmp_path, HIBERNATE)
    log = log_after_reset(tmp_path, [*uefi(tmp_path), *stick.plugged(), *clearing_ram(tmp_path)],
                          wipe_alarm)
    assert "ptwake: ERROR" in log and "KTAP" not in log


def test_with_only_the_record_left_the_kernel_starts_no_run(tmp_path):
    stick = Stick(tmp_path, HIBERNATE, "end=halt")
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), *COM1) as pc:
        image = re.findall(r"image at (\w+)", pc.hear(r"image at \w+\n"))[0]
    stick = Stick(tmp_path, HIBERNATE, "end=halt")
    log = log_after_reset(tmp_path, [*uefi(tmp_path), *stick.plugged(),
                                     *overwriting(int(image, 16))], wipe_alarm)
    assert "the mark in the RTC is gone too\n# end: status=3" in log and "KTAP" not in log
