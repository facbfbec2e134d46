"""Makes ACPI tables for tests."""

import struct
import subprocess
from pathlib import Path

SOURCES = Path(__file__).parent / "tables"
SYSTEM_IO = 1


def compile_asl(source: Path, folder: Path) -> Path:
    done = subprocess.run(["iasl", "-p", folder / source.stem, source], capture_output=True,
                          text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / f"{source.stem}.aml"


def table(signature: str, body: bytes, revision: int = 1) -> bytes:
    data = bytearray(struct.pack("<4sIBB6s8sI4sI", signature.encode(), 36 + len(body), revision, 0,
                                 b"PTWAKE", b"TEST", 1, b"TEST", 1) + body)
    data[9] = -sum(data) % 256
    return bytes(data)


def port(number: int) -> bytes:
    """A generic address, one byte wide."""
    return struct.pack("<BBBBQ", SYSTEM_IO, 8, 0, 1, number)


def fadt(flags: int = 0, facs: int = 0x1000, x_facs: int = 0) -> bytes:
    """With the ports and the day alarm of most Intel PCs."""
    data = bytearray(276)
    struct.pack_into("<I", data, 36, facs)
    struct.pack_into("<HIB", data, 46, 9, 0xb2, 0xa0)
    for offset, address in ((56, 0x1800), (64, 0x1804), (76, 0x1808), (80, 0x1880)):
        struct.pack_into("<I", data, offset, address)
    struct.pack_into("<5B", data, 88, 4, 2, 0, 4, 8)
    data[106] = 0x0d
    struct.pack_into("<I", data, 112, flags)
    struct.pack_into("<Q", data, 132, x_facs)
    return table("FACP", bytes(data[36:]), revision=6)


def wdat(actions: dict[int, tuple[int, int]]) -> bytes:
    """Each action writes a value to a port."""
    write_value, enabled = 2, 1
    header = struct.pack("<IH3B3xIIIB3xI", 32, 0xff, 0xff, 0xff, 0xff, 1000, 30, 2, enabled,
                         len(actions))
    return table("WDAT", header + b"".join(
        struct.pack("<BB2x12sII", action, write_value, port(number), value, 0xff)
        for action, (number, value) in actions.items()))


def fpdt(s3_table: int) -> bytes:
    """With a pointer to the S3 performance table at that address."""
    return table("FPDT", struct.pack("<HBB4xQ", 1, 16, 1, s3_table))
