"""The machine's own drives, as QEMU's trace events show them."""

import re

from board.arguments import findings
from support.command import QUICK
from support.notes import lines

STANDBY = "cmd 0xe0"
SHUTDOWN = "nvme_mmio_shutdown_set"


def run_with_drives(ptwake, folder, *options):
    """The outcome, and what the drives were told before each of two sleeps, and at the end."""
    events = ("pci_nvme_mmio_shutdown_set", "pci_nvme_*_cmd", "ide_*exec_cmd", "runstate_set")
    outcome = ptwake(
        *QUICK, "--cpu", "none", "tests=suspend.pt-off", "cycles=2", *options, "--",
        *(word for name in "nst" for word in ("-blockdev", f"null-co,node-name={name}")),
        "-device", "pci-bridge,id=bridge,chassis_nr=1,addr=8",
        "-device", "nvme,serial=1,drive=n,bus=bridge,addr=1,bootindex=9",
        "-device", "ich9-ahci,id=a,addr=9", "-device", "ide-hd,bus=a.1,drive=s",
        "-device", "ide-cd,bus=a.2", "-device", "ide-hd,bus=a.4,drive=t",
        *(word for event in events for word in ("-trace", event)), "-D", folder / "trace")
    assert outcome.status == 0 and findings(outcome) == []
    stretches = re.split(r"new.state \d+ \(suspended\)", (folder / "trace").read_text())
    return outcome, [re.findall(rf"{SHUTDOWN}|nvme_\w+_cmd|cmd 0x\w+", text) for text in stretches]


def test_with_drives_stop_each_is_stopped_before_each_sleep_and_gets_nothing_else(ptwake, tmp_path):
    outcome, (boot, *later) = run_with_drives(ptwake, tmp_path, "drives=stop")
    each = [STANDBY, STANDBY, SHUTDOWN]
    assert boot[-3:] == each  # after firmware's own commands
    assert later == [each, each]
    assert [(words["at"], words["kind"], words["stopped"]) for words in lines(outcome, "drives")
            ] == [("00:01.1", "other", "0"), ("00:09.0", "sata", "2"), ("01:01.0", "nvme", "1")]
    # SeaBIOS does not number the bridge's bus again, which is no fault of its.
    assert {"kind": "devices", "subject": "pci-behind-bridges"} in lines(outcome, "unchecked")


def test_without_it_a_controller_that_firmware_has_not_started_is_named_and_left(ptwake, tmp_path):
    outcome, (boot, *later) = run_with_drives(ptwake, tmp_path)
    assert boot[-3:] == [STANDBY, STANDBY, SHUTDOWN]
    assert later == [[], []]
    assert [words["at"] for words in lines(outcome, "drives")
            if words.get("reason") == "not-running"] == ["00:09.0", "01:01.0"]
