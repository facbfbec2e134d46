"""The guest runner itself: a script that goes wrong must not look like one that worked."""

import re

import pytest

from linux import guest


def test_a_failing_command_fails_the_script():
    with pytest.raises(guest.GuestError, match=r"status 1\n--- output\nbefore\n\nscript-status"):
        guest.run("echo before; false; echo after", guest.pt_arguments("--cpu", "none"))


def test_a_script_that_does_not_end_in_time_is_an_error():
    with pytest.raises(guest.GuestError, match="no end after 1 s"):
        guest.run("sleep 1000", guest.pt_arguments("--cpu", "none"), timeout=1)


def test_a_cpu_that_seabios_starts_late_runs_none_of_linuxs_data(tmp_path):
    """It finds SeaBIOS's far jump, or the halt loop. About one wake in two has a late CPU."""
    def wake(running, _):
        if "SUSPEND" in running.events():
            running.send("system_wakeup")

    log = tmp_path / "translated"
    guest.run("for n in $(seq 20); do echo mem >/sys/power/state; done",
              [*guest.pt_arguments("--cpu", "none"), "-d", "in_asm", "-dfilter", "0x10000+1",
               "-D", str(log)], follow=wake)
    first_bytes = set(re.findall(r"^0x0*10000: +(\w\w)", log.read_text(), re.MULTILINE))
    assert {"ea"} <= first_bytes <= {"ea", "fa"}
