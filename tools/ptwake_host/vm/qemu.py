"""QEMU's command line: the PC round the emulated CPU."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

from ptwake_host import products
from ptwake_host.vm.scratch import Scratch

PROGRAM = "qemu-system-x86_64"
DEFAULT_MACHINE = {"uefi": "q35", "bios": "pc"}
# SeaBIOS answers a reset by asking for two more: one at the chipset's port, and a triple fault. If
# QEMU serves the second after SeaBIOS has started again, SeaBIOS answers that one in the same way.
# How long the chain gets is up to the host's scheduler, so only the limit on silence bounds it.
RESETS_PER_REBOOT = {"uefi": 1, "bios": math.inf}
POWER_DEVICE = {"q35": "ICH9-LPC", "pc": "PIIX4_PM"}


@dataclass(frozen=True)
class Board:
    firmware: str
    machine: str
    smp: int
    memory: str

    def arguments(self, scratch: Scratch) -> list[str]:
        """The arguments for a PC that can sleep in S3, with no network and no window."""
        return [
            "-nodefaults", "-no-user-config", "-display", "none", "-device", "VGA",
            "-machine", self.machine, "-smp", str(self.smp), "-m", self.memory,
            "-global", f"{POWER_DEVICE[self.machine]}.disable_s3=0",
            # With nothing to boot, SeaBIOS then resets at once instead of waiting for ever.
            "-boot", "menu=off,strict=on,reboot-timeout=0",
            *(_uefi_arguments(scratch) if self.firmware == "uefi" else []),
        ]


def stick_arguments(image: Path) -> list[str]:
    """The arguments that plug `image` in as a USB stick, and boot from it."""
    return ["-drive", f"if=none,id=stick,format=raw,cache=unsafe,file={_escape(image)}",
            "-device", "qemu-xhci,id=xhci",
            "-device", "usb-storage,bus=xhci.0,drive=stick,removable=on,bootindex=0"]


def cd_arguments(image: Path) -> list[str]:
    """The same for a USB CD drive, which is what a BMC presents."""
    return ["-drive", f"if=none,id=cd,format=raw,media=cdrom,file={_escape(image)}",
            "-device", "qemu-xhci,id=xhci",
            "-device", "usb-storage,bus=xhci.0,drive=cd,bootindex=0"]


def _uefi_arguments(scratch: Scratch) -> list[str]:
    code, template = products.ovmf()
    variables = scratch.file()
    shutil.copyfile(template, variables)
    return ["-drive", f"if=pflash,format=raw,readonly=on,file={_escape(code.absolute())}",
            "-drive", f"if=pflash,format=raw,cache=unsafe,file={_escape(variables)}"]


def _escape(path: Path) -> str:
    """A comma ends a value in QEMU's options unless it is doubled."""
    return str(path).replace(",", ",,")
