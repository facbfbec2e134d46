"""What firmware might do in the reset of a hibernation."""

from collections.abc import Callable, Sequence
from pathlib import Path

from .pc import COM1, END, MIB, VERDICT_PAGE, Pc, switched_on

ALARM_BYTES = (1, 3, 5)


def overwriting(address: int) -> list[str]:
    """QEMU's loader device writes to RAM at every reset."""
    return ["-device", f"loader,addr={address:#x},data=0x0123456789abcdef,data-len=8"]


def clearing_ram(folder: Path) -> list[str]:
    """The middle half of 256 MiB, which holds the image and the record."""
    zeros = folder / "zeros"
    with zeros.open("wb") as file:
        file.truncate(128 * MIB)
    return ["-device", f"loader,file={zeros},addr={64 * MIB:#x},force-raw=on"]


def read_alarm(pc: Pc) -> dict[int, int]:
    alarm = {}
    for index in ALARM_BYTES:
        pc.monitor(f"o /b 0x70 {index}")
        alarm[index] = int(pc.monitor("i /b 0x71").split()[-1], 16)
    return alarm


def write_alarm(pc: Pc, alarm: dict[int, int]) -> None:
    for index, value in alarm.items():
        pc.monitor(f"o /b 0x70 {index}")
        pc.monitor(f"o /b 0x71 {value}")


def wipe_alarm(pc: Pc) -> None:
    write_alarm(pc, dict.fromkeys(ALARM_BYTES, 0))


def log_after_reset(folder: Path, machine: Sequence[str], meanwhile: Callable[[Pc], None]) -> str:
    """The machine is held at its announced reset for `meanwhile`."""
    with switched_on(folder, *machine, *COM1, "-action", "reboot=shutdown") as pc:
        pc.until_off()
        pc.hear("# reset: announced")
        meanwhile(pc)
        pc.send("set-action", reboot="reset")
        pc.reset()
        return pc.hear(f"{END}|{VERDICT_PAGE}")
