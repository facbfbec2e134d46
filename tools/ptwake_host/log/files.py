"""From a file to the lines of the log in it, in whatever form it was saved."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ptwake_host.log import fingerprint, marked
from ptwake_host.log.ktap import END, HEADER, IDENTITY, fields
from ptwake_host.log.lines import READ_SIZE, LineSplitter
from ptwake_host.log.wrapping import unwrap
from ptwake_host.status import UsageError

# The loader makes these two files when a run starts, and the kernel saves its log in the second.
# docs/reference/record.md has their layout.
STARTED, MARKED = "started.bin", "log.bin"
_STARTED_TEXT = slice(24, 824)
# Traces and images. A stick's hibernation image has the log of its time in it.
NEVER_LOGS = (".pt", ".img", ".iso")

_COMPRESSED: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_UNKNOWN_PACKERS = {b"\x28\xb5\x2f\xfd": "zstd", b"\x04\x22\x4d\x18": "lz4", b"Rar!\x1a\x07": "RAR",
                    b"7z\xbc\xaf\x27\x1c": "7-Zip"}
# zipfile raises RuntimeError for a member that is encrypted, or packed by a method that it lacks.
UNPACKING_ERRORS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError,
                    zipfile.BadZipFile, tarfile.TarError)
ZIP = b"PK\x03\x04"
_HEAD_BYTES = 512
_ARCHIVE = re.compile(re.escape(ZIP) + rb"|.{257}ustar(?:\x0000|  \0)", re.DOTALL)
# The kernel has the words of a log in it, and so has whatever holds the kernel.
_PROGRAM_OR_DISK = re.compile(rb"\x7fELF|MZ.{58}..\0\0|.{510}\x55\xaa", re.DOTALL)


class Incomplete(Exception):
    """The file has given all the lines that it can, and they are not the whole log."""


def read_lines(path: Path) -> Iterator[str]:
    try:
        if marked.is_marked(path):
            yield from _split(marked.chunks(path))
            return
        with path.open("rb") as file:
            if path.name.lower() == STARTED:
                yield from _started_run(file.read(_STARTED_TEXT.stop)[_STARTED_TEXT])
            plain = decompressed(file)
            _require_unpacked(plain.peek(_HEAD_BYTES))
            yield from unwrap(_split(iter(partial(plain.read1, READ_SIZE), b"")))
    except UNPACKING_ERRORS as error:
        if isinstance(error, OSError) and error.errno:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        raise Incomplete(f"the file cannot be unpacked: {error}") from None


def decompressed(file: io.BufferedReader) -> io.BufferedReader:
    head = file.peek(_HEAD_BYTES)
    opener = next((_COMPRESSED[each] for each in _COMPRESSED if head.startswith(each)), None)
    return decompressed(io.BufferedReader(opener(file))) if opener else file


def is_archive(path: Path) -> bool:
    return bool(_ARCHIVE.match(_head(path)))


def is_program_or_disk(path: Path) -> bool:
    return bool(_PROGRAM_OR_DISK.match(_head(path)))


def _head(path: Path) -> bytes:
    """Empty for a pipe, which can be read only once, and if read_lines() has an error to give."""
    if path.is_file():
        with suppress(*UNPACKING_ERRORS), path.open("rb") as file:
            return decompressed(file).read(_HEAD_BYTES)
    return b""


def _require_unpacked(head: bytes) -> None:
    if _ARCHIVE.match(head):
        raise Incomplete("the file is an archive that cannot be unpacked here, and may be damaged: "
                         "unpack it first")
    for magic, packer in _UNKNOWN_PACKERS.items():
        if head.startswith(magic):
            raise Incomplete(f"the file is packed with {packer}: unpack it first")


def _split(chunks: Iterable[bytes]) -> Iterator[str]:
    splitter = LineSplitter()
    for data in chunks:
        yield from splitter.feed(data)
    # A last line with no line end may be cut short, and a SKIP cut short would read as a PASS.
    # So it is kept only if no cut can give it another meaning: an end line, a header or a checksum.
    yield from (line for line in splitter.feed(b"\n")
                if END in line or line.endswith(HEADER) or f"{fingerprint.PREFIX}crc=" in line)


def _started_run(text: bytes) -> Iterator[str]:
    lines = [line for line in _split([text]) if line.startswith("# ") and END not in line]
    yield from (HEADER, *lines)
    run = next((fields(line).get("run") for line in lines if line.startswith(IDENTITY)), None)
    raise Incomplete(f"run {run or 'of unknown ID'} was started, and its log never reached the "
                     "stick. Boot the stick once more on that machine, to save what is left of it")
