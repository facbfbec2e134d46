"""Saved logs: finding them in a folder, and reading the runs in one."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from . import folder
from .ktap import END, HEADER
from .lines import READ_SIZE, LineSplitter
from .status import UsageError
from .transcript import Transcript

LOG_SUFFIXES = (".ktap", ".log")
# A file with one of these may be anything, so it counts only if it holds a log.
OTHER_SUFFIXES = (".txt", ".cap", ".tap")


def find_logs(path: Path) -> list[Path]:
    """`path` itself, or the logs anywhere under it, in the order of their names."""
    try:
        if path.is_block_device() or path.is_char_device():
            raise UsageError(f"{path} is a device: mount a stick and name its folder, or follow "
                             "a serial port with `ptwake listen`")
        if not path.is_dir():
            path.stat()
            return [path]
        logs = sorted(_walk(path))
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
    if not logs:
        raise UsageError(f"{path} holds no log: no {' or '.join(LOG_SUFFIXES)} file is under it")
    return logs


def _walk(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(top, onerror=refuse):
        # Desktops leave their wastebaskets and indexes on a stick.
        folders[:] = [name for name in folders if not name.startswith((".", "$"))]
        # What --out saved beside a judged log is that log's raw material.
        raw = (folder.WRITE_LOG, folder.SERIAL) if folder.RESULTS in names else (folder.WRITE_LOG,)
        for path in (Path(parent, name) for name in names if name not in raw and name[0] != "."):
            suffix = path.suffix.lower()
            if path.is_file() and (suffix in LOG_SUFFIXES
                                   or suffix in OTHER_SUFFIXES and _holds_a_log(path)):
                yield path


def _holds_a_log(path: Path) -> bool:
    return any(line.endswith(HEADER) or END in line for line in _lines(path))


def read_runs(path: Path, new_transcript: Callable[[], Transcript]) -> Iterator[Transcript]:
    """Each run in the file, read and ready to finish. A file with none gives one empty run."""
    transcript, found = new_transcript(), False
    for line in _lines(path):
        transcript.read(line)
        while transcript.log.is_over:
            yield transcript
            begins_next = transcript.log.superseded
            transcript, found = new_transcript(), True
            if begins_next:
                transcript.read(line)
    if transcript.log.started or not found:
        yield transcript


def _lines(path: Path) -> Iterator[str]:
    splitter = LineSplitter()
    try:
        with path.open("rb") as file:
            for data in iter(partial(file.read, READ_SIZE), b""):
                yield from splitter.feed(data)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    # A last line with no line end may be cut short, and a SKIP cut short reads as a PASS. No
    # status is the start of another, and a header shows that one more run began.
    yield from (line for line in splitter.feed(b"\n") if END in line or line.endswith(HEADER))
