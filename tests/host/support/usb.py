"""For the USB driver's tests: other disks, marked files, and what changed on a disk."""

import struct
from collections.abc import Iterator
from pathlib import Path

from ptwake_host.log.marked import MAGIC, SECTOR, checksum

from .pc import MIB, Pc, Stick

FAT32_NEXT_FREE = MIB + SECTOR.size + 492


def marked_file(run_id: int, log: bytes = b"", sectors: int = 64) -> bytes:
    """A log.bin in which `log` was saved."""
    def sector(index: int) -> bytes:
        text = log[476 * index:][:476]
        fields = MAGIC, run_id, index, 476 * index if text else 0, len(text), text
        return SECTOR.pack(*fields, checksum(SECTOR.pack(*fields, 0)))

    return b"".join(map(sector, range(max(sectors, len(log) // 476 + 1))))


def split(image: bytes) -> Iterator[bytes]:
    return (image[start:start + SECTOR.size] for start in range(0, len(image), SECTOR.size))


def marked_sectors(image: bytes) -> list[int]:
    return [number for number, sector in enumerate(split(image)) if sector.startswith(MAGIC)]


def with_another_run_id(image: bytes) -> bytes:
    """The same stick as an earlier run would have left it."""
    mark = image[marked_sectors(image)[0] * SECTOR.size:][:16]
    return image.replace(mark, MAGIC + bytes(8))


def assert_only_marked_sectors_changed(before: bytes, after: bytes) -> None:
    changed = [(old, new)
               for old, new in zip(split(before), split(after), strict=True) if old != new]
    assert changed and all(old.startswith(MAGIC) and old[:20] == new[:20] for old, new in changed)


def fragment(stick: Stick) -> None:
    """Leave holes of 2.5 KiB in the stick's files, which firmware then fills first."""
    names = [stick.path.with_name(f"piece{number:02}") for number in range(60)]
    for name in names:
        name.write_bytes(b"x" * 2560)
    stick.tool("mcopy", *names, "::/")
    stick.tool("mdel", *(f"::/{name.name}" for name in names[::2]))
    with stick.path.open("r+b") as image:
        image.seek(FAT32_NEXT_FREE)
        image.write(struct.pack("<I", 2))


def disk(path: Path, device: str) -> list[str]:
    return ["-drive", f"if=none,id={path.stem},format=raw,cache=unsafe,file={path}",
            "-device", f"{device},drive={path.stem}"]


def plug_in(pc: Pc, path: Path, port: int, **properties: int) -> None:
    node = f"port{port}"
    pc.send("blockdev-add", driver="file", filename=str(path), locking="off",
            **{"node-name": node})
    pc.send("device_add", driver="usb-storage", id=node, drive=node, port=str(port), **properties)


def pull_out(pc: Pc) -> None:
    pc.send("device_del", id="the-stick")
