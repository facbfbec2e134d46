"""Serial ports of each kind, across a sleep; the screen; and halting for a debugger."""

import re
import struct
import subprocess

import pytest

from support.command import QUICK
from support.pc import BIOS, COM1, END, ONE_SLEEP, STARTED, Stick, switched_on

TWO_SLEEPS = (ONE_SLEEP, "cycles=2")
ODD_PORT = ["-device", "isa-serial,chardev=cable,iobase=0x2a0,irq=5"]
ODD_PORT_ADDRESS = struct.pack("<4BQ", 1, 8, 0, 1, 0x2a0)

# The bodies of two tables that name ODD_PORT.
SPCR = bytes(4) + ODD_PORT_ADDRESS + bytes(28)
DBG2 = (struct.pack("<2I", 44, 1)
        + struct.pack("<BHB9H", 0, 40, 1, 2, 38, 0, 0, 0x8000, 0, 0, 22, 34)
        + ODD_PORT_ADDRESS + struct.pack("<I", 8) + b".\0")

# As a Super I/O routine might, _WAK leaves ODD_PORT where writes go to its divisor.
SPOILING_WAK = """
DefinitionBlock ("", "SSDT", 2, "PTWAKE", "SPOIL", 1) {
    OperationRegion (UART, SystemIO, 0x2a3, 1)
    Field (UART, ByteAcc, NoLock, Preserve) { LINE, 8 }
    Method (_WAK, 1) { LINE = 0x80  Return (Package () {0, 0}) }
}
"""


def whole_log(folder, options, *machine):
    stick = Stick(folder, *TWO_SLEEPS, *options)
    with switched_on(folder, *BIOS, *stick.plugged(), *machine) as pc:
        log = pc.hear(END)
    assert "KTAP version 1\n1..1\n" in log and "cycle 2: awake again" in log
    assert "\nok 1 suspend.pt-off\n" in log and log.endswith("status=0\n")
    return log


def test_a_pci_port_behind_two_bridges_is_found_and_set_up_after_each_wake(tmp_path):
    log = whole_log(tmp_path, [], "-device", "pci-bridge,id=first,chassis_nr=1,addr=9",
                    "-device", "pci-bridge,id=second,chassis_nr=2,bus=first,addr=1",
                    "-device", "pci-serial,chardev=cable,bus=second,addr=3")
    assert " of pci:02:03.0, divisor 1\n" in log and "no 16550 answers at io:0x3f8" in log


def test_a_pci_port_by_its_address_and_with_its_own_clock(tmp_path):
    log = whole_log(tmp_path, ["console=PCI:00:1a.0,pci:00:00.0", "uartclock=14745600"],
                    "-device", "pci-serial,chardev=cable,addr=1a")
    assert " of pci:00:1a.0, divisor 8\n" in log and "no 16550 answers at pci:00:00.0" in log


@pytest.mark.parametrize("signature, body", [("SPCR", SPCR), ("DBG2", DBG2)], ids=["SPCR", "DBG2"])
def test_a_port_that_a_table_names(tmp_path, signature, body):
    (tmp_path / "table").write_bytes(body)
    log = whole_log(tmp_path, [], *ODD_PORT, "-acpitable", f"sig={signature},data={tmp_path}/table")
    assert "# console: 16550 at io:0x2a0" in log


def test_a_port_by_number_is_set_up_again_after_wak(tmp_path):
    (tmp_path / "wak.asl").write_text(SPOILING_WAK)
    subprocess.run(["iasl", "-vs", tmp_path / "wak.asl"], check=True)
    log = whole_log(tmp_path, ["console=io:0x2a0", "baud=9600"], *ODD_PORT,
                    "-acpitable", f"file={tmp_path}/wak.aml")
    assert "# console: 16550 at io:0x2a0, divisor 12\n" in log


@pytest.mark.parametrize("kind, stride", [("mmio", 1), ("mmio32", 4)])
def test_mmio_registers_have_the_right_stride(tmp_path, kind, stride):
    """QEMU's PCs have no MMIO 16550. Shared memory in a BAR stands in for its registers."""
    registers = tmp_path / "registers"
    content = bytearray(1 << 20)
    content[5 * stride] = 0x60  # ready to send
    content[0] = 27  # firmware's divisor
    registers.write_bytes(content)
    machine = [*BIOS, *COM1, "-device", "ivshmem-plain,memdev=registers,addr=9", "-object",
               f"memory-backend-file,id=registers,size=1M,share=on,mem-path={registers}"]
    with switched_on(tmp_path, *machine, *Stick(tmp_path).plugged()) as pc:
        pc.hear("KTAP")
        address, = [region["address"] for device in pc.send("query-pci")[0]["devices"]
                    for region in device["regions"] if device["slot"] == 9 and region["bar"] == 2]
    stick = Stick(tmp_path, f"console=com1,{kind}:{address},{kind}:0x4000000")
    with switched_on(tmp_path, *machine, *stick.plugged()) as pc:
        log = pc.hear(STARTED)
    assert f"16550 at {kind}:{address:#x}, divisor 27\n" in log
    assert f"no 16550 answers at {kind}:0x4000000\n" in log, "RAM was taken for a port"
    assert registers.read_bytes()[stride:5 * stride:stride] == bytes([0, 0x07, 0x03, 0x03])


@pytest.mark.parametrize("options", [("tests=suspend.nmi-window,suspend.pt-off", "cycles=2"),
                                     ("tests=suspend.soak", "first=4", "cycles=6")],
                         ids=["several a cycle", "soak"])
def test_the_estimate_counts_the_sleeps_that_follow(ptwake, options):
    log = ptwake(*QUICK, *options).stdout
    sleeps = len(re.findall(r"^# wake \d+: ", log, re.M))
    assert sleeps > 3 and f"# estimate: {sleeps} sleeps of 2 s, about {2 * sleeps} s in all" in log


def test_the_estimate_of_a_soak_follows_its_duration(tmp_path):
    stick = Stick(tmp_path, "tests=suspend.soak", "duration=28800", "sleep=15", "awake=5")
    with switched_on(tmp_path, *BIOS, *stick.plugged(), *COM1) as pc:
        assert pc.hear("in all").endswith("1281 sleeps of 15 s, about 8 h 0 min in all")


def test_a_label_from_a_shell_keeps_its_spaces(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.rollback", "label=Rack 4")
    assert "\n# label: Rack 4\n" in outcome.stdout


def test_onfail_halt_stops_at_the_first_failure_and_leaves_the_machine_on(tmp_path):
    stick = Stick(tmp_path, "without=syscore", "onfail=halt", "end=poweroff", "deadline=0")
    with switched_on(tmp_path, *BIOS, *stick.plugged(), *COM1) as pc:
        log = pc.hear(END)
        pc.until(pc.is_halted)
        assert pc.state == "running"
    assert log.count("\nnot ok ") == 1 and "suspend.normal-topa" not in log
    assert log.endswith("as onfail=halt asks\n# end: status=1\n") and ", loaded at 0x" in log
