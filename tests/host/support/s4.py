"""A PC that switches off for S4, and someone who switches it on again."""

import shutil
from collections.abc import Callable
from pathlib import Path

from .pc import COM1, END, Pc, Stick, switched_on, uefi

NO_S3 = ("-global", "ICH9-LPC.disable_s3=1")
# A smaller log makes the loader quicker.
QUICK_S4 = ("scan=low", "logsize=1024")
IMAGE_MAGIC = b"ptwakeI1"


def until_end(pc: Pc) -> None:
    pc.hear(END)


class Bench:
    """The stick and firmware's variables are all that lasts from one power-on to the next."""

    def __init__(self, folder: Path, *options: str, serial: bool = True) -> None:
        self.stick = Stick(folder, *QUICK_S4, *options, usb=True)
        self.folder = folder
        self._machine = [*uefi(folder), *NO_S3, *(COM1 if serial else ["-device", "VGA"])]

    def switch_on(self, until: Callable[[Pc], object] = Pc.until_off, *more: str,
                  with_stick: bool = True) -> str:
        """Return what came from the serial port."""
        with switched_on(self.folder, *self._machine, *self.stick.plugged() * with_stick,
                         *more) as pc:
            until(pc)
            return pc.serial

    def copy(self, folder: Path) -> "Bench":
        """Another machine, with its stick and variables as these are now."""
        other = Bench(folder)
        for name in ("stick.img", "variables.fd"):
            shutil.copyfile(self.folder / name, folder / name)
        return other

    def read_image(self) -> bytes:
        """The sectors of s4.img, which on a fresh stick are in one piece."""
        disk = self.stick.path.read_bytes()
        return disk[self._image_offset(disk):disk.rindex(IMAGE_MAGIC) + 512]

    def write_image(self, sectors: bytes) -> None:
        with self.stick.path.open("r+b") as file:
            file.seek(self._image_offset(file.read()))
            file.write(sectors)

    @staticmethod
    def _image_offset(disk: bytes) -> int:
        return next(at for at in range(0, len(disk), 512)
                    if disk.startswith(IMAGE_MAGIC, at) and disk.startswith(IMAGE_MAGIC, at + 512))
