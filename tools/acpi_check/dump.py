"""Finds one machine's ACPI tables in a dump, by their contents and whatever the files' names."""

import codecs
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from lzma import LZMAError
from pathlib import Path, PurePath
from typing import IO

HEADER_SIZE = 36
FILE_SIZE_MAX = 64 << 20
FILES_MAX = 2000
HOW_TO_DUMP = "dump them with `sudo acpidump -b` in an empty folder"

# The stand-in board makes its own: these hold addresses, and the state of a running system.
REMADE = {"RSDT", "XSDT", "FACS"}
# Linux's folders for what AML has loaded itself, and for data that tables point to.
NOT_IN_ROOT_TABLE = {"dynamic", "data"}
# Damage to any other table leaves the check's answer as it is.
NEEDED = {"DSDT", "SSDT", "FACP", "APIC", "ECDT", "SPCR", "DBG2", "MCFG", "TPM2", "WDAT"}

_SIGNATURE = re.compile(rb"[A-Z0-9_!$]{4}")
_TEXT_TITLE = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*(\S{4}|RSD PTR) +@ +0x[0-9A-Fa-f]+\s*$", re.M)
_TEXT_ROW = re.compile(rb"^[ \t]*([0-9A-Fa-f]{4,8}):((?: [0-9A-Fa-f]{2}\b){1,16})", re.M)


class DumpError(Exception):
    """The message names the cause, for the user."""


@dataclass(frozen=True)
class Table:
    source: str
    data: bytes

    @property
    def signature(self) -> str:
        return self.data[:4].decode()


def read_tables(path: Path) -> list[Table]:
    """In the order of loading: the FADT, the DSDT, then the rest by their files' numbers."""
    try:
        files = _gather(path)
    except PermissionError as error:
        raise DumpError(f"cannot read {error.filename}: permission denied. Linux shows its tables "
                        f"to root alone; {HOW_TO_DUMP}") from error
    except OSError as error:
        raise DumpError(f"cannot read {error.filename or path}: "
                        f"{error.strerror or error}") from error
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, LZMAError, zlib.error,
            RuntimeError) as error:
        raise DumpError(f"cannot unpack {path}: {error}") from error
    raw = [table for name, data in files for table in _raw_table(name, data)]
    # Raw files may have been extracted from the text beside them, and their names give the order.
    tables = raw if _of(raw, "DSDT") and _of(raw, "FACP") else raw + [
        table for name, data in files for table in _text_tables(name, data)]
    for name, data in files:
        if not tables and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise DumpError(f"{name} is UTF-16 text, as PowerShell's > writes; "
                            "use `acpidump -b`, or `acpidump -o FILE`")
    return _one_machine(path, tables)


def _gather(path: Path) -> list[tuple[str, bytes]]:
    files: list[tuple[str, bytes]] = []
    size = 0
    for count, (name, file) in enumerate(_open_files(path)):
        with file:
            data = file.read(FILE_SIZE_MAX + 1)
        size += len(data)
        if count == FILES_MAX or size > FILE_SIZE_MAX:
            raise DumpError(f"{path} holds more than {FILES_MAX} files or {FILE_SIZE_MAX >> 20} "
                            "MiB; name the folder of one machine's tables")
        files.append((name, data))
    return sorted(files, key=lambda entry: _by_number(entry[0]))


def _by_number(name: str) -> list[str | int]:
    """ssdt.dat before ssdt2.dat, and that before ssdt10.dat."""
    stem = str(PurePath(name).with_suffix("")).lower()
    return [int(part) if index % 2 else part
            for index, part in enumerate(re.split(r"([0-9]+)", stem))]


def _is_wanted(name: str) -> bool:
    """Hidden files include macOS's ._ copies."""
    parts = PurePath(name).parts
    return not (any(part.startswith(".") for part in parts)
                or NOT_IN_ROOT_TABLE & set(parts[-2:-1]))


def _raise(error: OSError) -> None:
    raise error


def _open_files(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.is_dir():
        for folder, _, names in os.walk(path, onerror=_raise):
            for file in (Path(folder, name) for name in names):
                if file.is_file() and _is_wanted(name := str(file.relative_to(path))):
                    yield name, file.open("rb")
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            for name in filter(_is_wanted, archive.namelist()):
                yield name, archive.open(name)
    elif {".tar", ".tgz"} & {suffix.lower() for suffix in path.suffixes}:
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and _is_wanted(member.name) and (
                        opened := tar.extractfile(member)):
                    yield member.name, opened
    else:
        yield path.name, path.open("rb")


def _raw_table(source: str, data: bytes) -> Iterator[Table]:
    """Nothing if it is some other kind of file. A dumper may have padded it."""
    signature = data[:4].decode("latin-1")
    if not data and PurePath(source).name[:4].upper() in NEEDED:
        raise DumpError(f"{source} is empty; {HOW_TO_DUMP}")
    # No table has 16 MiB, and no text has a 0 there.
    if not _SIGNATURE.match(data) or signature in REMADE or data[7:8] not in (b"", b"\0"):
        return
    length = int.from_bytes(data[4:8], "little")
    if HEADER_SIZE <= length <= len(data):
        yield Table(source, data[:length])
    elif signature in NEEDED:
        raise DumpError(f"{source} is damaged: it has {len(data)} bytes, and the header of its "
                        f"{signature} says {length}")


def _text_tables(name: str, text: bytes) -> Iterator[Table]:
    """acpidump's own output: a title for each table, then rows of hex."""
    parts = _TEXT_TITLE.split(text)
    for title, rows in zip(parts[1::2], parts[2::2]):
        data = bytearray()
        for offset, digits in _TEXT_ROW.findall(rows):
            if int(offset, 16) != len(data):
                raise DumpError(f"{name} is damaged: its {title.decode('latin-1')} has no row "
                                f"for offset {len(data):#x}")
            data += bytes.fromhex(digits.decode())
        yield from _raw_table(name, bytes(data))


def _of(tables: list[Table], signature: str) -> list[Table]:
    return [table for table in tables if table.signature == signature]


def _one_machine(path: Path, found: list[Table]) -> list[Table]:
    unique: dict[bytes, Table] = {}
    for table in found:
        unique.setdefault(table.data, table)
    tables = list(unique.values())
    dsdts, fadts = _of(tables, "DSDT"), _of(tables, "FACP")
    if not tables:
        raise DumpError(f"{path} holds no ACPI table, neither raw nor as acpidump's text; "
                        f"{HOW_TO_DUMP}")
    if len(dsdts) > 1:
        raise DumpError(f"{path} holds different DSDTs, in {dsdts[0].source} and "
                        f"{dsdts[1].source}; name one machine's tables")
    for name, present in (("DSDT", dsdts), ("FADT (its signature is FACP)", fadts)):
        if not present:
            raise DumpError(f"{path} has no {name}, and the check needs all of a machine's "
                            f"tables; {HOW_TO_DUMP}")
    # Firmware may keep a short FADT too, for systems that know only the RSDT.
    fadt = max(fadts, key=lambda table: len(table.data))
    return [fadt, *dsdts, *(table for table in tables if table.signature not in ("FACP", "DSDT"))]
