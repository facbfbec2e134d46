"""`make test-usb`: the kernel's USB driver with other controllers, and when things go wrong."""

import json
import re

import pytest

from board.acpi import SOURCES, compile_asl
from ptwake_host.log import marked
from support import bochs, usb
from support.command import ptwake
from support.pc import BIOS, BUILD, COM1, END, MIB, ONE_SLEEP, Stick, switched_on, uefi
from support.resets import clearing_ram

NOT_SAVED = "# usb: the log was not saved: "


class Guest:
    """A stick that boots usb_guest/main.c, and the disk on which it expects its marked file."""

    def __init__(self, folder):
        self.stick = Stick(folder, usb=True)
        self.stick.put("boot/ptwake.elf", (BUILD / "kernel/usb_guest.elf").read_bytes())
        self.stick.put("boot/grub/grub.cfg", b"multiboot2 /boot/ptwake.elf end=poweroff\nboot\n")
        self.disk = folder / "disk.img"
        self.before = b"".join(
            sector + b"x" * 512 * (index % 3 == 2)
            for index, sector in enumerate(usb.split(usb.marked_file(7, sectors=600)))
        ).ljust(MIB, b"x")
        self.disk.write_bytes(self.before)

    def saved(self):
        after, file = self.disk.read_bytes(), self.disk.with_name("log.bin")
        usb.assert_only_marked_sectors_changed(self.before, after)
        file.write_bytes(b"".join(each for each in usb.split(after)
                                  if each.startswith(marked.MAGIC)))
        return b"".join(marked.chunks(file))

    def run_in_qemu(self, *devices):
        with switched_on(self.disk.parent, *BIOS, *COM1, "-device", "qemu-xhci", *devices,
                         *usb.disk(self.stick.path, "ide-hd,bootindex=0")) as pc:
            return pc.hear(END)


GUESTS_LINES = b"".join(b"save %d line %d\n" % (save, line)
                        for save in (0, 1) for line in range(6000))


@pytest.mark.parametrize("port, speed", [(1, "super"), (3, "high"), (4, "full")])
def test_bochs_has_the_hand_off_and_wide_contexts(tmp_path, port, speed):
    guest = Guest(tmp_path)
    log = bochs.boot(tmp_path, devices=f"usb_xhci: enabled=1, port{port}=disk, "
                                       f'options{port}="speed:{speed}, path:disk.img"')
    assert "# guest: ownership=0x100 wide_contexts=1\n# guest: saved\n" in log
    assert guest.saved() == GUESTS_LINES
    assert not re.findall(r"e\[(?:XHCI|USB).*", (tmp_path / "bochs.log").read_text())


@pytest.mark.parametrize("operation", ["read", "write"])
@pytest.mark.parametrize("once", [True, False], ids=["once", "always"])
def test_an_io_error_costs_no_other_byte(tmp_path, operation, once):
    guest = Guest(tmp_path)
    error = {"event": f"{operation}_aio", "iotype": operation, "sector": 400, "once": once}
    drive = {"driver": "raw", "node-name": "disk", "file": {
        "driver": "blkdebug", "image": {"driver": "file", "filename": str(guest.disk)},
        "inject-error": [error]}}
    log = guest.run_in_qemu("-blockdev", json.dumps(drive), "-device", "usb-kbd",
                            "-device", "usb-storage,drive=disk,werror=report")
    if once:
        assert "# guest: saved\n" in log and guest.saved() == GUESTS_LINES
    else:
        assert re.search(r"# guest: the disk failed command 0x2[8a] \(sense key ", log)
        assert b"save 1 line 0\n" in guest.saved() and GUESTS_LINES.startswith(guest.saved())


def test_killing_a_soak_leaves_every_cycle_up_to_the_last_save(tmp_path):
    # Each sleep counts as 150 s, so every second cycle is saved. The stick is FAT16, on USB 2.
    stick = Stick(tmp_path, "tests=suspend.soak", "cycles=99", "sleep=150", "scan=low", usb=True)
    config = stick.tool("mtype", "::/ptwake.cfg")
    stick.tool("mformat", "-T", "131072", "-c", "4", "-h", "64", "-s", "32", "-H", "2048", "::")
    stick.tool("mmd", "::/EFI", "::/EFI/BOOT")
    stick.put("EFI/BOOT/BOOTX64.EFI", (BUILD / "ptwake.efi").read_bytes())
    stick.put("ptwake.cfg", config.encode())
    machine = [*uefi(tmp_path), *COM1, *stick.plugged(controller="nec-usb-xhci,p3=0")]
    with switched_on(tmp_path, *machine) as pc:
        pc.until_asleep(after="suspend.soak: cycle 5: entering S3")
        heard = pc.serial
    last = re.findall(r"# save: (test=suspend.soak cycle=([34]))\n", heard)[-1]
    saved = heard[heard.index("KTAP version 1"):heard.rindex(last[0])] + last[0] + "\n"
    mounted = stick.mount(tmp_path / "mounted")
    assert b"".join(marked.chunks(mounted / "log.bin")).decode() == saved
    outcome = ptwake("report", mounted)
    assert outcome.status == 3 and "QEMU" in outcome.stdout
    assert f"cycle {last[1]}" in " ".join(outcome.stdout.split())

    with switched_on(tmp_path, *machine) as pc:
        page = pc.hear("Enter for the menu")
    assert "ptwake: ERROR" in page and last[0] in " ".join(page.split())
    assert stick.log(1).startswith(saved) and stick.log(1).endswith("# end: status=3\n")


@pytest.mark.parametrize("swapped", [False, True], ids=["pulled", "swapped"])
def test_without_its_stick_the_run_passes_and_the_record_serves(tmp_path, swapped):
    stick = Stick(tmp_path, ONE_SLEEP, "scan=low", "sleep=60", "end=halt", "logsize=256",
                  "deadline=4", usb=True)
    with switched_on(tmp_path, *uefi(tmp_path), *COM1, *stick.plugged()) as pc:
        pc.until_asleep(after="entering S3")
        other = usb.with_another_run_id(stick.path.read_bytes())
        (tmp_path / "other.img").write_bytes(other)
        usb.pull_out(pc)
        if swapped:
            usb.plug_in(pc, tmp_path / "other.img", port=1)
        assert pc.hear(END).endswith("# end: status=0\n")
        pc.until(pc.is_halted)
        assert (tmp_path / "other.img").read_bytes() == other
        if swapped:
            pc.send("device_del", id="port1")
        usb.plug_in(pc, stick.path, port=2, bootindex=0)
        pc.reset()
        assert "ptwake: PASS" in pc.hear("Enter for the menu")
    why = "does not carry this run's mark" if swapped else "nothing is plugged in"
    assert len(re.findall(f"{NOT_SAVED}the stick was not found; .*{why}", stick.log(1))) == 2
    assert ptwake("report", stick.mount(tmp_path / "mounted")).status == 0


def test_translation_that_may_not_be_turned_off_is_named(tmp_path):
    stick = Stick(tmp_path, "tests=futex.ring3", "disable=iommu", "logsize=64", usb=True)
    with switched_on(tmp_path, *uefi(tmp_path), *COM1, "-device", "intel-iommu,intremap=off",
                     *stick.plugged(), "-acpitable",
                     f"file={compile_asl(SOURCES / 'vtd.asl', tmp_path)}") as pc:
        assert f"{NOT_SAVED}VT-d keeps the controller from reaching RAM" in pc.hear(END)


def test_a_hibernated_kernel_goes_on_with_its_file(tmp_path):
    stick = Stick(tmp_path, "tests=suspend.hibernate", "scan=low", "end=halt", "logsize=1024",
                  usb=True)
    with switched_on(tmp_path, *uefi(tmp_path), *COM1, *stick.plugged()) as pc:
        log = pc.hear(END)
        pc.until(pc.is_halted)
    assert "# reset: " in log and NOT_SAVED not in log
    assert ptwake("report", stick.mount(tmp_path / "mounted")).status == 0


def test_a_failure_before_a_hibernation_that_loses_ram_keeps_its_evidence(tmp_path):
    stick = Stick(tmp_path, "tests=suspend.soft-reset,suspend.hibernate", "without=reconfigure",
                  "scan=low", "end=halt", "logsize=1024", usb=True)
    with switched_on(tmp_path, *uefi(tmp_path), *COM1, *stick.plugged(),
                     *clearing_ram(tmp_path)) as pc:
        assert "# sequel: " in pc.hear(END)
        pc.until(pc.is_halted)
    assert " suspend.soft-reset # FAIL cycle 1: the trace wrote outside" in stick.log(1)
    assert "the log was last saved between two tests\n" in stick.log(1)
    assert ptwake("report", stick.mount(tmp_path / "mounted")).status == 1
