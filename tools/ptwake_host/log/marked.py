"""log.bin, the marked file in which the kernel saves its log. See docs/reference/record.md."""

import struct
from collections.abc import Iterator
from pathlib import Path

MAGIC = b"ptwakeL1"
SECTOR = struct.Struct("<8sQIII476sQ")
_MASK = (1 << 64) - 1


def checksum(structure: bytes) -> int:
    """Of a structure whose last eight bytes are to hold it. Each step is one of SplitMix64."""
    total = len(structure)
    for word, in struct.iter_unpack("<Q", structure[:-8]):
        total = (total ^ word) + 0x9e3779b97f4a7c15 & _MASK
        total = (total ^ total >> 30) * 0xbf58476d1ce4e5b9 & _MASK
        total = (total ^ total >> 27) * 0x94d049bb133111eb & _MASK
        total ^= total >> 31
    return total


def is_marked(path: Path) -> bool:
    """A pipe is not, so that nothing is read from it here."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def run_id(path: Path) -> int | None:
    """None if the file holds no text."""
    return next((run for run, _ in _sectors(path)), None)


def chunks(path: Path) -> Iterator[bytes]:
    """The log as far as it is undamaged, in whole lines."""
    partial = b""
    for _, text in _sectors(path):
        whole, line_end, partial = (partial + text).rpartition(b"\n")
        yield whole + line_end


def _sectors(path: Path) -> Iterator[tuple[int, bytes]]:
    """The run and the text of each, up to one that is blank, damaged or does not follow on."""
    expected = None
    with path.open("rb") as file:
        while len(sector := file.read(SECTOR.size)) == SECTOR.size:
            magic, run, index, offset, length, text, stored = SECTOR.unpack(sector)
            if ((magic, run, index, offset) != (expected or (MAGIC, run, 0, 0))
                    or not 0 < length <= len(text) or stored != checksum(sector)):
                return
            yield run, text[:length]
            expected = (MAGIC, run, index + 1, offset + length)
