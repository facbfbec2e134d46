"""Bochs, an emulator that is not QEMU, with its own BIOS."""

import subprocess
from pathlib import Path

from .command import DEADLINE_SECONDS

SETTINGS = """
display_library: term
megs: 256
vga: extension=none
romimage: file=/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file=/usr/share/bochs/VGABIOS-lgpl-latest
cpu: model=broadwell_ult, count={cpus}, ips=20000000, ignore_bad_msrs=0, reset_on_triple_fault=0
pci: enabled=1, chipset=i440fx
clock: sync=none, time0=utc
ata0-master: type=disk, path=stick.img, mode=flat
boot: disk
com1: enabled=1, mode=file, dev=serial.log
speaker: enabled=0
sound: driver=dummy
log: bochs.log
panic: action=fatal
{devices}
"""


def boot(folder: Path, cpus: int = 1, devices: str = "") -> str:
    """Run the folder's stick.img until it switches off, and return the serial log."""
    (folder / "bochsrc").write_text(SETTINGS.format(cpus=cpus, devices=devices))
    (folder / "debugger").write_text("continue\nquit\n")  # Debian's Bochs starts in its debugger.
    subprocess.run(["/usr/bin/bochs-bin", "-q", "-f", "bochsrc", "-rc", "debugger"], cwd=folder,
                   env={"TERM": "vt100"}, stdin=subprocess.DEVNULL, capture_output=True,
                   timeout=DEADLINE_SECONDS)
    return (folder / "serial.log").read_text(errors="replace")
