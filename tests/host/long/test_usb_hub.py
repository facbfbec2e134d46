"""A stick behind a hub. Now and then OVMF does not boot it at all, for an unknown reason."""

from support.command import ptwake
from support.pc import ONE_SLEEP, Stick, switched_on, uefi


def test_behind_a_hub_the_record_brings_the_log_to_the_stick(tmp_path):
    stick = Stick(tmp_path, ONE_SLEEP, "end=poweroff", usb=True)
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(hub=True)) as pc:
        pc.until_off()
    assert stick.results() == ["0001/", "0001/results.ktap"]
    assert "after the restart: the stick is behind a USB hub\n" in stick.log(1)
    assert ptwake("report", stick.mount(tmp_path / "mounted")).status == 0
