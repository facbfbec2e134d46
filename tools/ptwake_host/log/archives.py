"""Zip and tar files, unpacked for a while so that each can be read as the folder that it holds."""

import io
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from ptwake_host.log import files
from ptwake_host.log.lines import READ_SIZE, printable
from ptwake_host.status import UsageError

MAX_BYTES = 16 << 30
MAX_DEPTH = 4


class Unpacker:
    """What it unpacks lasts until the end of its `with` block."""

    def __init__(self) -> None:
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._archives: dict[Path, Path] = {}  # by the folder that holds its files
        self._bytes = 0

    def __enter__(self) -> "Unpacker":
        return self

    def __exit__(self, *_: object) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def open(self, path: Path) -> list[Path]:
        """An archive's folder, and the archive too if it is damaged. Any other path is itself."""
        if not files.is_archive(path) or len(self._origins(path)) > MAX_DEPTH:
            return [path]
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="ptwake-")
        # Deep enough that a search upwards for kernels stays within the scratch folder.
        folder = Path(self._scratch.name, str(len(self._archives)), "files")
        folder.mkdir(parents=True)
        self._archives[folder] = path
        with suppress(*files.UNPACKING_ERRORS), path.open("rb") as file:
            for name, member in _members(file):
                if not name.lower().endswith(files.NEVER_LOGS):
                    self._save(member, _place(folder, name))
            return [folder]
        return [folder, path]

    def name(self, log: Path) -> str:
        """What the user would call it, such as `stick.zip/results/0001/results.ktap`."""
        return printable(str(self._origins(log)[-1]))

    def _origins(self, path: Path) -> list[Path]:
        """`path`, then its name within each archive that holds it, from the innermost out."""
        folder = next((each for each in path.parents if each in self._archives), None)
        return [path, *(self._origins(self._archives[folder] / path.relative_to(folder))
                        if folder else [])]

    def _save(self, member: IO[bytes], target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            while data := member.read(READ_SIZE):
                self._bytes += file.write(data)
                if self._bytes > MAX_BYTES:
                    raise UsageError(f"the archives hold more than {MAX_BYTES >> 30} GiB, at "
                                     f"{self.name(target)}: unpack them first")


def _members(file: io.BufferedReader) -> Iterator[tuple[str, IO[bytes]]]:
    plain = files.decompressed(file)
    if plain.peek(len(files.ZIP)).startswith(files.ZIP):
        archive = zipfile.ZipFile(plain)
        yield from ((each.filename, archive.open(each)) for each in archive.infolist()
                    if not each.filename.endswith(("/", "\\")))
        return
    tar = tarfile.open(fileobj=plain, mode="r:")
    yield from ((each.name, data) for each in tar
                if each.isfile() and (data := tar.extractfile(each)))
    # tarfile takes a cut or damaged header for the end, which in truth is a block of zeros.
    plain.seek(tar.offset)
    if plain.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError
    while plain.read(READ_SIZE):  # A compressed file's checksum comes last.
        pass


def _place(folder: Path, name: str) -> Path:
    """Always under `folder`, and never an earlier member of the same name."""
    parts = PurePosixPath(name.replace("\\", "/")).parts  # PowerShell writes backslashes.
    target = folder.joinpath(*(part for part in parts if part.strip("/") not in ("", "..")))
    while target.is_file():
        target = target.parent / "again" / target.name
    return target
