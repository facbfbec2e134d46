"""Copies of the stick's image or the CD's, with boot options in their ptwake.cfg."""

import os
import re
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ptwake_host.products import program
from ptwake_host.status import CommandError, UsageError

PARTITION_OFFSET = 1 << 20
CD_SECTOR = 2048
CD_PLATFORM_UEFI = 0xef
CD_BOOT_RECORD = b"\0CD001\1EL TORITO SPECIFICATION"
CONFIG = "::/ptwake.cfg"
KERNEL = "::/boot/ptwake.elf"
# GRUB cannot read ptwake.cfg, so it gets `menu=` in a file of its own.
GRUB_TIMEOUT = "::/boot/grub/timeout.cfg"
_MENU = re.compile(r"(?:^|\s)menu *= *(0x[0-9a-f]+|[0-9]+)\b", re.IGNORECASE)


def copy(source: Path, target: Path, options: Sequence[str]) -> None:
    """Make a sparse copy with `options` appended to its ptwake.cfg.

    With no options the copy is exact, and the image need not have our layout.
    """
    with target.open("r+b") as file:
        _require(subprocess.run(["cp", "--sparse=always", "--", source, "/proc/self/fd/1"],
                                stdout=file, stderr=subprocess.PIPE), f"cannot copy {source}")
    if not options:
        return
    config = read_file(target, CONFIG)
    if config and not config.endswith(b"\n"):
        config += b"\n"
    config += b"".join(os.fsencode(option) + b"\n" for option in options)
    _require(_mcopy(target, "-o", "-", CONFIG, data=config),
             f"cannot put options into the FAT file system of a copy of {source}")
    if menu := _MENU.findall("\n".join(options)):
        # An image with no GRUB has no such folder, and no need of the file.
        seconds = int(menu[-1], 16 if "x" in menu[-1].lower() else 10)
        _mcopy(target, "-o", "-", GRUB_TIMEOUT, data=b"set timeout=%d\n" % seconds)


def read_file(image: Path, name: str) -> bytes:
    """Empty if the image has no such file."""
    return _mcopy(image, name, "-").stdout


def cd_boot_offset(image: Path) -> int | None:
    """None unless it is a bootable CD. Then where its FAT image for UEFI starts, or 0 if nowhere.

    Sector 17 names El Torito's boot catalog. There, a header for UEFI precedes that image's entry.
    """
    with image.open("rb") as file:
        def sector(number: int) -> bytes:
            return os.pread(file.fileno(), CD_SECTOR, number * CD_SECTOR).ljust(CD_SECTOR, b"\0")

        if not (record := sector(17)).startswith(CD_BOOT_RECORD):
            return None
        boot_catalog = sector(*struct.unpack_from("<I", record, 71))
    entries = list(struct.iter_unpack("<BB6xI20x", boot_catalog))
    return next((int(start) * CD_SECTOR for (_, platform, _), (_, _, start)
                 in zip(entries, entries[1:]) if platform == CD_PLATFORM_UEFI), 0)


def write(source: Path, output: Path, options: Sequence[str]) -> None:
    """Like copy(), but `output` is either replaced by a whole image or left as it was."""
    if output.is_block_device():
        raise UsageError(f"{output} is a block device, and ptwake never writes to one: "
                         "write a file, then copy that to the stick with dd")
    if output.exists() and not output.is_file():
        raise UsageError(f"{output} is not a regular file")
    target = output.resolve()
    if not target.parent.is_dir():
        raise UsageError(f"cannot write {output}: there is no folder {target.parent}")
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("xb") as file:
            copy(source, partial, options)
            os.fsync(file)
        partial.replace(target)
    except OSError as error:
        raise CommandError(f"cannot write {output}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def _mcopy(image: Path, *words: str, data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    with image.open("rb") as file:
        # By descriptor, since mtools gives a meaning to some characters in a path.
        place = f"/proc/self/fd/{file.fileno()}@@{cd_boot_offset(image) or PARTITION_OFFSET}"
        return subprocess.run([program("mcopy", "mtools"), "-i", place, *words], input=data,
                              capture_output=True, pass_fds=[file.fileno()])


def _require(step: subprocess.CompletedProcess[bytes], failure: str) -> None:
    if step.returncode != 0:
        raise CommandError(f"{failure}: {step.stderr.decode(errors='replace').strip()}")
