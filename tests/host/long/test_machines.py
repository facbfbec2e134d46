"""`make test-machines`: an emulator and firmware that the other tests do not use."""

from pathlib import Path

import pytest

from support import bochs
from support.command import ptwake
from support.pc import BIOS, COM1, END, ONE_SLEEP, OVMF, QUICK, VERDICT_PAGE, Stick, switched_on

U_BOOT = Path("/usr/lib/u-boot/qemu-x86_64/u-boot.rom")


def test_bochs_sleeps_and_is_not_taken_for_silicon(tmp_path):
    """It has no PT and sets no hypervisor bit, and unlike QEMU it faults on an unknown MSR."""
    assert ptwake("image", *QUICK, f"{ONE_SLEEP},sched.priority,futex.s3", "scan=low",
                  "end=poweroff", "-o", tmp_path / "stick.img").status == 0
    log = bochs.boot(tmp_path, cpus=2)
    assert "2 of 2 online" in log and " suspend.pt-off\n" in log and "\nnot ok" not in log
    assert " on emulation" in log.partition("# verdict:")[2] and "silicon" not in log
    assert "(emulation)" in ptwake("report", tmp_path / "serial.log").stdout


@pytest.mark.parametrize("disguise", [("-smbios", "type=1,manufacturer=Intel"),
                                      ("-machine", "x-oem-id=INTEL")], ids=["SMBIOS", "ACPI"])
def test_qemu_that_hides_its_hypervisor_bit_is_not_taken_for_silicon(disguise):
    outcome = ptwake("run", "--firmware", "bios", "--cpu", "none", "tests=sched.priority", "--",
                     "-cpu", "qemu64,hypervisor=off,model-id=Intel Core", *disguise)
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
