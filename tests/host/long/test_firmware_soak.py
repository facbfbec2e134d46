"""The comparison across a sleep raises no false alarm, and a stuck UEFI call loses no log."""

from board.arguments import quirks
from support.command import QUICK, ptwake
from support.notes import lines
from support.pc import END, Stick, switched_on, uefi


def test_200_cycles_on_a_sound_machine_give_only_the_findings_that_qemu_earns():
    outcome = ptwake(*QUICK, "--smp", "2", "tests=firmware.*", "cycles=200", "sleep=3600",
                     "slow=3600")
    assert [cycle["registers_changed"] for cycle in lines(outcome, "cycle")] == 200 * ["0"]
    assert {words["subject"] for words in lines(outcome, "found") if words["kind"] != "memory"} == {
        "early",  # --wake now
        "msr:0x2ff:between-cpus",  # QEMU's INIT clears a CPU's MTRRs
    }
    # SeaBIOS keeps a stack in page 0.
    assert all(int(words["range"].split("+")[0], 16) < 0x1000
               for words in lines(outcome, "found") if words["kind"] == "memory")


def test_the_watchdog_ends_a_uefi_call_that_never_returns(tmp_path, capfd):
    stick = Stick(tmp_path, "tests=futex.ring3", "disable=usb", "end=poweroff")
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), "-serial", "chardev:cable",
                     "-global", "ICH9-LPC.noreboot=false", *quirks("stuck-uefi=on")) as pc:
        pc.hear(END)
        pc.until_off()
    assert "UEFI is stuck" in capfd.readouterr().err
    assert "# end: status=0" in stick.log(1)
