"""`make test-machines`: an emulator and firmware that the other tests do not use."""

import subprocess
from pathlib import Path

import pytest

from support.command import DEADLINE_SECONDS, ptwake
from support.pc import BIOS, COM1, END, ONE_SLEEP, OVMF, QUICK, VERDICT_PAGE, Stick, switched_on

U_BOOT = Path("/usr/lib/u-boot/qemu-x86_64/u-boot.rom")
BOCHS = """
display_library: term
megs: 256
vga: extension=none
romimage: file=/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file=/usr/share/bochs/VGABIOS-lgpl-latest
cpu: model=broadwell_ult, count=2, ips=20000000, ignore_bad_msrs=0, reset_on_triple_fault=0
pci: enabled=1, chipset=i440fx
clock: sync=none, time0=utc
ata0-master: type=disk, path=stick.img, mode=flat
boot: disk
com1: enabled=1, mode=file, dev=serial.log
speaker: enabled=0
sound: driver=dummy
log: bochs.log
panic: action=fatal
"""


def test_bochs_sleeps_and_is_not_taken_for_silicon(tmp_path):
    """It has no PT and sets no hypervisor bit, and unlike QEMU it faults on an unknown MSR."""
    assert ptwake("image", *QUICK, f"{ONE_SLEEP},sched.priority,futex.s3", "scan=low",
                  "end=poweroff", "-o", tmp_path / "stick.img").status == 0
    (tmp_path / "bochsrc").write_text(BOCHS)
    (tmp_path / "debugger").write_text("continue\nquit\n")  # Debian's Bochs starts in its debugger.
    subprocess.run(["/usr/bin/bochs-bin", "-q", "-f", "bochsrc", "-rc", "debugger"], cwd=tmp_path,
                   env={"TERM": "vt100"}, stdin=subprocess.DEVNULL, capture_output=True,
                   timeout=DEADLINE_SECONDS)
    log = (tmp_path / "serial.log").read_text(errors="replace")
    assert "2 of 2 online" in log and " suspend.pt-off\n" in log and "\nnot ok" not in log
    assert " on emulation" in log.partition("# verdict:")[2] and "silicon" not in log
    assert "(emulation)" in ptwake("report", tmp_path / "serial.log").stdout


def test_qemu_that_hides_its_hypervisor_bit_is_not_taken_for_silicon():
    outcome = ptwake("run", "--firmware", "bios", "--cpu", "none", "tests=sched.priority", "--",
                     "-cpu", "qemu64,hypervisor=off,model-id=Intel Core")
    assert " on emulation" in outcome.stdout and "silicon" not in outcome.stdout


@pytest.mark.parametrize("more", [[], ["-device", "intel-iommu"]], ids=["plain", "IOMMU"])
def test_ovmf_with_smm_and_secure_flash(tmp_path, monkeypatch, more):
    (tmp_path / "OVMF_CODE_4M.fd").symlink_to(OVMF / "OVMF_CODE_4M.secboot.fd")
    (tmp_path / "OVMF_VARS_4M.fd").symlink_to(OVMF / "OVMF_VARS_4M.fd")
    monkeypatch.setenv("PTWAKE_OVMF", str(tmp_path))
    outcome = ptwake("run", "--wake", "now", "--smp", "2", "--", "-machine", "smm=on",
                     "-global", "driver=cfi.pflash01,property=secure,value=on", *more)
    assert outcome.status == 0 and set(outcome.verdicts.values()) == {"PASS"}


def test_u_boots_bootargs_are_named_and_the_verdict_page_shows_though_it_leaves_sse_off(tmp_path):
    stick = Stick(tmp_path)
    with switched_on(tmp_path, *BIOS, *COM1, "-bios", U_BOOT, "-device", "VGA",
                     "-drive", f"if=virtio,format=raw,file={stick.path}") as pc:
        assert "load options" in pc.hear(END).partition("# usage:")[2].partition('"root"')[0]
        assert "ptwake: ERROR" in pc.hear(VERDICT_PAGE)
