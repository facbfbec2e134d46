"""The host command with the real QEMU: how a run ends, and what it leaves behind."""

import subprocess

import pytest

# A guest of one sector, which prints the start of a log and then goes wrong.
BOOT_SECTOR = r"""
        org 0x7c00
        cli
        xor ax, ax
        mov ds, ax
        mov si, text
        mov cx, text_end - text
        mov dx, 0x3f8
        rep outsb
        {ending}
text:   db `KTAP version 1\r\n1..1\r\n# step: demo.test: going wrong\r\n`
text_end:
no_idt: times 510 - ($ - $$) db 0
        dw 0xaa55
"""
HANG = "hlt"
TRIPLE_FAULT = "lidt [no_idt]\nmov eax, cr0\ninc ax\nmov cr0, eax\nud2"


@pytest.fixture
def broken_guest(tmp_path):
    def words(ending):
        source, image = tmp_path / "guest.asm", tmp_path / "a guest, broken.img"
        source.write_text(BOOT_SECTOR.format(ending=ending))
        subprocess.run(["nasm", "-o", image, source], check=True)
        with image.open("ab") as file:
            file.truncate(1 << 20)
        return "run", "--firmware", "bios", "--cpu", "none", "--image", image
    return words


def test_a_triple_fault_is_an_error_at_the_last_step(ptwake, broken_guest):
    outcome = ptwake(*broken_guest(TRIPLE_FAULT))
    assert outcome.status == 3 and outcome.verdicts == {"demo.test": "ERROR"}
    assert "triple fault" in outcome.stderr
    assert "last step: demo.test: going wrong" in outcome.stderr


def test_a_hang_ends_at_the_timeout(ptwake, broken_guest):
    outcome = ptwake(*broken_guest(HANG), "--timeout", "2")
    assert outcome.status == 3 and "--timeout of 2 s" in outcome.stderr


def test_qemus_own_complaint_reaches_the_user(ptwake, broken_guest):
    outcome = ptwake(*broken_guest(HANG), "--", "-device", "no-such-device")
    assert outcome.status == 3 and "'no-such-device' is not a valid device" in outcome.stderr
