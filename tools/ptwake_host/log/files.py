"""From a file to the lines of the log in it, in whatever form it was saved."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ptwake_host.log import marked
from ptwake_host.log.ktap import END, HEADER, IDENTITY, fields
from ptwake_host.log.lines import READ_SIZE, LineSplitter
from ptwake_host.log.wrapping import unwrap
from ptwake_host.status import UsageError

# The loader makes these two files when a run starts, and the kernel saves its log in the second.
# docs/reference/record.md has their layout.
STARTED, MARKED = "started.bin", "log.bin"
_STARTED_TEXT = slice(24, 824)
# Programs, images, traces and firmware's tables are never logs.
BINARY_SUFFIXES = (".pt", ".img", ".iso", ".elf", ".efi", ".dat")
# Reports and manuals may quote a log.
DOCUMENT_SUFFIXES = (".html", ".xml", ".json", ".md", ".yaml")

_COMPRESSED: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_UNKNOWN_PACKERS = {b"\x28\xb5\x2f\xfd": "zstd", b"\x04\x22\x4d\x18": "lz4", b"Rar!\x1a\x07": "RAR",
                    b"7z\xbc\xaf\x27\x1c": "7-Zip"}
_ZIP, _TAR, _TAR_OFFSET = b"PK\x03\x04", b"ustar", 257
# zipfile raises RuntimeError for a member that is encrypted, or packed by a method that it lacks.
_UNPACKING_ERRORS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError,
                     zipfile.BadZipFile, tarfile.TarError)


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
            for stream in _unpack(file):
                yield from unwrap(_split(iter(partial(stream.read1, READ_SIZE), b"")))
    except _UNPACKING_ERRORS as error:
        if isinstance(error, OSError) and error.errno:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        raise Incomplete(f"the file cannot be unpacked: {error}") from None


def _unpack(file: io.BufferedReader) -> Iterator[io.BufferedReader]:
    """The file itself, or what it holds if it is compressed or an archive."""
    head = file.peek(_TAR_OFFSET + len(_TAR))
    for magic, packer in _UNKNOWN_PACKERS.items():
        if head.startswith(magic):
            raise Incomplete(f"the file is packed with {packer}: unpack it first")
    members: Iterable[Any]
    if opener := next((_COMPRESSED[each] for each in _COMPRESSED if head.startswith(each)), None):
        members = [opener(file)]
    elif head.startswith(_ZIP):
        archive = zipfile.ZipFile(file)
        members = (archive.open(each) for each in archive.infolist() if _may_be_log(each.filename))
    elif head.startswith(_TAR, _TAR_OFFSET):
        tar = tarfile.open(fileobj=file, mode="r:")
        members = (tar.extractfile(each) for each in tar
                   if each.isfile() and _may_be_log(each.name))
    else:
        members = []
        yield file
    for member in members:
        yield from _unpack(io.BufferedReader(member))


def _may_be_log(name: str) -> bool:
    return not name.lower().endswith(BINARY_SUFFIXES + DOCUMENT_SUFFIXES)


def _split(chunks: Iterable[bytes]) -> Iterator[str]:
    splitter = LineSplitter()
    for data in chunks:
        yield from splitter.feed(data)
    # A last line with no line end may be cut short, and a SKIP cut short would read as a PASS.
    # So it is kept only if it is an end line or a header, which no cut can give another meaning.
    yield from (line for line in splitter.feed(b"\n") if END in line or line.endswith(HEADER))


def _started_run(text: bytes) -> Iterator[str]:
    lines = [line for line in _split([text]) if line.startswith("# ") and END not in line]
    yield from (HEADER, *lines)
    run = next((fields(line).get("run") for line in lines if line.startswith(IDENTITY)), None)
    raise Incomplete(f"run {run or 'of unknown ID'} was started, and its log never reached the "
                     "stick. Boot the stick once more on that machine, to save what is left of it")
