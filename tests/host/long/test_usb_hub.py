"""A stick behind a hub.

OVMF learns of a hub's devices from a timer, and may make its list of boot options before that. So
the stick is not in the boot order. The UEFI shell runs a script that waits for it.
"""

from support.command import ptwake
from support.pc import ONE_SLEEP, Stick, switched_on, uefi

WAIT_FOR_THE_STICK = r"""
:again
connect -r
map -r
for %d in fs0 fs1
    if exist %d:\ptwake.cfg then
        %d:\EFI\BOOT\BOOTX64.EFI
    endif
endfor
goto again
"""


def test_behind_a_hub_the_record_brings_the_log_to_the_stick(tmp_path):
    stick = Stick(tmp_path, ONE_SLEEP, "end=poweroff", usb=True)
    (tmp_path / "script").mkdir()
    (tmp_path / "script/startup.nsh").write_text(WAIT_FOR_THE_STICK)
    script = ["-drive", f"if=none,id=script,format=raw,readonly=on,file=fat:{tmp_path}/script",
              "-device", "virtio-blk-pci,drive=script,bootindex=0"]
    *controller, plug, drive = stick.plugged(place="port=1.1")
    with switched_on(tmp_path, *uefi(tmp_path), *script, *controller,
                     "-device", "usb-hub,port=1", plug, drive) as pc:
        pc.until_off()
    assert stick.results() == ["0001/", "0001/results.ktap"]
    assert "after the restart: the stick is behind a USB hub\n" in stick.log(1)
    assert ptwake("report", stick.mount(tmp_path / "mounted")).status == 0
