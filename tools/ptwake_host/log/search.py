"""Finding the logs in a folder. A doubtful file is included, since it could hold a failure."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from ptwake_host.log.capture import read_lines
from ptwake_host.log.ktap import END, HEADER, IDENTITY
from ptwake_host.reports import folder
from ptwake_host.reports.overview import MERGED_RUNS
from ptwake_host.status import UsageError

# A file with one of these counts even if it is empty, as from a machine that never booted.
LOG_SUFFIXES = (".ktap", ".log")
# Reports, manuals and programs, which may quote a log. Any other file counts if it holds one.
OTHER_SUFFIXES = (".html", ".xml", ".json", ".md", ".yaml", ".pt", ".img", ".elf", ".efi")
# What the loader found in RAM and could not trust. The results beside it tell of that run.
DAMAGED_RECORD = "damaged.txt"


def find_logs(path: Path) -> list[Path]:
    """`path` itself, or the logs anywhere under it, in the order of their names."""
    try:
        if path.is_block_device() or path.is_char_device():
            raise UsageError(f"{path} is a device: mount a stick and name its folder, or follow "
                             "a serial port with `ptwake listen`")
        if _is_merged(path):
            path = path.with_name(MERGED_RUNS)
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

    seen: set[Path] = set()
    for name, folders, files in os.walk(top, onerror=refuse, followlinks=True):
        parent = Path(name)
        if parent.resolve() in seen:
            folders.clear()
            continue
        seen.add(parent.resolve())
        # Desktops leave their wastebaskets and indexes on a stick.
        folders[:] = sorted(each for each in folders if not each.startswith((".", "$")))
        paths = (parent / each for each in files if not each.startswith("."))
        yield from (path for path in paths if not _is_told_elsewhere(path) and _is_log(path))


def _is_log(path: Path) -> bool:
    if any(suffix.lower() in LOG_SUFFIXES for suffix in path.suffixes):
        path.stat()  # A broken link is a lost log, so it is an error.
        return path.is_file() and path.suffix.lower() not in OTHER_SUFFIXES
    return path.is_file() and path.suffix.lower() not in OTHER_SUFFIXES and _holds_a_log(path)


def _holds_a_log(path: Path) -> bool:
    return any(line.endswith(HEADER) or END in line for line in read_lines(path))


def _is_told_elsewhere(path: Path) -> bool:
    """Whether another log in the same folder already covers this file's run."""
    results = path.with_name(folder.RESULTS)
    if path.name == folder.SERIAL:
        return results.is_file() and _identities(path) == _identities(results)
    if path.name == folder.WRITE_LOG:
        return not _holds_a_log(path)
    return _is_merged(path) or (path.name == DAMAGED_RECORD and results.is_file())


def _identities(path: Path) -> set[str]:
    return {line.partition(IDENTITY)[2] for line in read_lines(path) if IDENTITY in line}


def _is_merged(path: Path) -> bool:
    return (path.name == folder.RESULTS and path.with_name(MERGED_RUNS).is_dir()
            and folder.MERGED_NOTE in itertools.islice(read_lines(path), 3))
