"""The kernel saves its own log on the stick, and writes nowhere else. See also long/test_usb.py."""

import json
import random
import re
import shutil
from types import SimpleNamespace

import pytest

from board.acpi import SOURCES, compile_asl, table
from support import usb
from support.command import ptwake
from support.pc import BUILD, MIB, Stick, switched_on, uefi

UUID = "12345678-9abc-def0-1122-334455667788"
NO_LEGACY_DEVICES = ["-machine", "pit=off,hpet=off,i8042=off"]
LICENCE_KEY = b"AAAAA-BBBBB-CCCCC-DDDDD-EEEEE"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The main job, with no serial port or display, on a machine that loses power at its reset.

    The stick is fragmented, and sits behind a root port and VT-d, beside other disks. In the first
    sleep it moves to another port, and a clone with an earlier run's file takes its place.
    """
    folder = tmp_path_factory.mktemp("lab")
    stick = Stick(folder, 'Label = "Bench #3, Left"', "END = PowerOff", "sleep=30", "scan=low",
                  "logsize=1024", usb=True)
    usb.fragment(stick)
    others = {folder / f"{name}.img": random.Random(name).randbytes(8 * MIB)
              for name in ("usb", "nvme", "sata")}
    for path, data in others.items():
        path.write_bytes(data)
    for signature in "MSDM", "SLIC":
        (folder / signature).write_bytes(table(signature, LICENCE_KEY))
    firmware = uefi(folder)
    with switched_on(
            folder, *firmware, "-no-reboot", "-uuid", UUID, *NO_LEGACY_DEVICES,
            "-device", "intel-iommu,intremap=off", "-device", "pcie-root-port,id=bridge,chassis=1",
            *stick.plugged(controller="qemu-xhci,bus=bridge"),
            *usb.disk(folder / "usb.img", "usb-storage,port=4"),
            *usb.disk(folder / "nvme.img", "nvme,serial=1"),
            *usb.disk(folder / "sata.img", "ide-hd"),
            "-acpitable", f"file={compile_asl(SOURCES / 'vtd.asl', folder)}",
            "-acpitable", f"file={folder}/MSDM", "-acpitable", f"file={folder}/SLIC") as pc:
        pc.until(lambda: pc.state == "suspended", wake=False)
        before, clone = stick.path.read_bytes(), folder / "clone.img"
        others[clone] = usb.with_another_run_id(before)
        clone.write_bytes(others[clone])
        usb.pull_out(pc)
        usb.plug_in(pc, clone, port=1)
        usb.plug_in(pc, stick.path, port=2)
        pc.until_off()
    after = stick.path.read_bytes()
    never_booted = stick.mount(folder / "never-booted")
    with switched_on(folder, *firmware, *stick.plugged()) as pc:
        pc.until_off()
    return SimpleNamespace(stick=stick, others=others, before=before, after=after,
                           never_booted=never_booted, booted=stick.mount(folder / "booted"))


def assert_pass_with_decoded_traces(path, out):
    outcome = ptwake("report", path, "--out", out)
    assert outcome.status == 0 and "Bench #3, Left (emulation)" in outcome.stdout
    run, = json.loads((out / "results.json").read_text())["runs"]
    assert {test["name"]: test["verdict"] for test in run["tests"]}["host.decode"] == "PASS"


def test_report_passes_a_stick_that_was_never_booted_again(lab, tmp_path):
    assert not (lab.never_booted / "results/0001").exists()
    assert_pass_with_decoded_traces(lab.never_booted, tmp_path)


def test_the_loader_turns_the_file_into_a_results_folder(lab, tmp_path):
    log = lab.stick.log(1)
    assert lab.stick.results() == ["0001/", "0001/results.ktap"]
    assert log.startswith("KTAP version 1\n") and log.endswith("# end: status=0\n")
    assert "# label: Bench #3, Left\n" in log and f"# uuid: {UUID}\n" in log
    assert re.search(r"^# firmware: .*(OVMF|EDK II), version ", log, re.M) and "# usb: " not in log
    assert not {"log.bin", "started.bin", "firmware"} & {path.name for path in lab.booted.iterdir()}
    assert_pass_with_decoded_traces(shutil.copytree(lab.booted / "results", tmp_path / "results"),
                                    tmp_path / "out")


def test_it_saves_before_the_first_sleep_and_after_it_with_translation_turned_off(lab):
    before, _, after = lab.stick.log(1).partition("entering S3")
    assert "# save: test=none cycle=0\n" in before and "# save: test=suspend." in after
    assert "turning VT-d's translation off" in before and "turning VT-d's translation off" in after


def test_no_byte_changes_outside_the_fragmented_file(lab):
    sectors = usb.marked_sectors(lab.before)
    assert sum(later != first + 1 for first, later in zip(sectors, sectors[1:])) >= 20
    usb.assert_only_marked_sectors_changed(lab.before, lab.after)
    assert [path.name for path, data in lab.others.items() if path.read_bytes() != data] == []


def test_the_results_have_their_kernel_and_firmwares_tables_but_no_licence_key(lab):
    kernel, = (lab.booted / "results/kernels").iterdir()
    assert kernel.read_bytes() == (BUILD / "kernel/stripped.elf").read_bytes()
    files = {path.name: path.read_bytes()
             for path in (lab.booted / "results/0001/firmware").iterdir()}
    assert b" acpi-nvs " in files.pop("memory-map.txt")
    assert files.pop("facs.dat").startswith(b"FACS")
    assert {"xsdt.dat", "facp.dat", "dsdt.dat", "ssdt.dat", "dmar.dat"} <= set(files)
    assert all(sum(data) % 256 == 0 for data in files.values())
    assert LICENCE_KEY not in lab.stick.path.read_bytes()
