"""The guest runner itself: a script that goes wrong must not look like one that worked."""

import pytest

from linux import guest


def test_a_failing_command_fails_the_script():
    with pytest.raises(guest.GuestError, match=r"status 1\n--- output\nbefore\n\nscript-status"):
        guest.run("echo before; false; echo after", guest.pt_arguments("--cpu", "none"))


def test_a_script_that_does_not_end_in_time_is_an_error():
    with pytest.raises(guest.GuestError, match="no end after 1 s"):
        guest.run("sleep 1000", guest.pt_arguments("--cpu", "none"), timeout=1)
