"""Finding the logs in a folder. A doubtful file is included, since it could hold a failure."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ptwake_host.log.archives import Unpacker
from ptwake_host.log.files import (MARKED, NEVER_LOGS, STARTED, Incomplete, is_archive,
                                   is_program_or_disk, read_lines)
from ptwake_host.log.ktap import HEADER, IDENTITY, INSIDE_A_RUN
from ptwake_host.reports import folder, outputs
from ptwake_host.reports.overview import MERGED_RUNS
from ptwake_host.status import UsageError

# A file with one of these counts even if it is empty, as from a machine that never booted.
LOG_SUFFIXES = (".ktap", ".log")
# Reports and manuals may quote a log.
DOCUMENT_SUFFIXES = (".html", ".xml", ".json", ".md", ".yaml")
# The wastebaskets and indexes of desktops, and git's store.
_NOT_ENTERED = re.compile(r"\.trash(es|-\d+)?|\$recycle\.bin|\.spotlight-v100|\.fseventsd|\.git"
                          r"|system volume information", re.IGNORECASE)
# What the loader found in RAM and could not trust. The results beside it tell of that run.
DAMAGED_RECORD = "damaged.txt"
IMAGE_ADVICE = ("To read a stick's image, name a copy of its files: "
                "mcopy -s -i IMAGE@@1M ::/ FOLDER")
_RUN_ID = re.compile(rf"{IDENTITY}\S* run=([0-9a-f]+)")


def find_logs(path: Path, unpacker: Unpacker | None = None) -> list[Path]:
    """`path` itself, or the logs anywhere under it, in the order of their names.

    With an `unpacker`, an archive counts as a folder.
    """
    try:
        path = _stand_in(path)
        if not path.is_dir() and not (unpacker and is_archive(path)):
            return [path]
        logs = _choose(list(_walk(path, unpacker, set())))
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
    if not logs:
        raise UsageError(f"{path} holds no log: no {' or '.join(LOG_SUFFIXES)} file is under it")
    return logs


def disk_images(path: Path) -> list[Path]:
    """Those under the folder `path`. Each may hold results, which find_logs() does not see."""
    return [each for each in sorted(path.rglob("*.[iI][mM][gG]")) if is_program_or_disk(each)]


def _stand_in(path: Path) -> Path:
    """What to read for a path that the user has named."""
    path.stat()
    if path.is_block_device() or path.is_char_device():
        raise UsageError(f"{path} is a device: mount a stick and name its folder, or follow "
                         "a serial port with `ptwake listen`")
    if is_program_or_disk(path) and path.suffix.lower() not in LOG_SUFFIXES:
        raise UsageError(f"{path} is a program or a disk's image, not a log. {IMAGE_ADVICE}")
    if path.name in outputs.NAMES:
        if not path.with_name(folder.RESULTS).is_file():
            raise UsageError(f"{path} is a report, not a log: name the {folder.RESULTS} that was "
                             "saved with it")
        path = path.with_name(folder.RESULTS)
    return path.with_name(MERGED_RUNS) if _is_merged(path) else path


def _walk(path: Path, unpacker: Unpacker | None, seen: set[Path]) -> Iterator[Path]:
    for each in unpacker.open(path) if unpacker else [path]:
        if not each.is_dir():
            name = each.name.lower()
            if name not in outputs.NAMES and not name.endswith(NEVER_LOGS):
                yield each
        elif each.resolve() not in seen:
            seen.add(each.resolve())
            for child in sorted(each.iterdir()):
                if not _NOT_ENTERED.fullmatch(child.name):
                    yield from _walk(child, unpacker, seen)


def _choose(paths: list[Path]) -> list[Path]:
    """The logs, then each copy or fragment of a log that tells of a run that they lack."""
    copies = sorted(filter(_may_be_copy, paths), key=lambda path: path.name.lower() == STARTED)
    logs = [path for path in paths
            if not _may_be_copy(path) and not _is_told_elsewhere(path) and _is_log(path)]
    named = {path: _run_ids(path) for path in copies}
    known = {run for log in logs for run in _run_ids(log)} if any(named.values()) else set()
    for path, runs in named.items():
        # With no ID, a document only quotes a log, and a stick's log.bin is still blank.
        if runs - known or (not runs and path.suffix.lower() not in DOCUMENT_SUFFIXES
                            and _may_hold_a_log(path)):
            logs.append(path)
            known |= runs
    return logs


def _may_be_copy(path: Path) -> bool:
    name = path.name.lower()
    return path.is_file() and (name.startswith(".") or name.endswith(DOCUMENT_SUFFIXES)
                               or name in (STARTED, MARKED))


def _is_log(path: Path) -> bool:
    is_named_so = any(suffix.lower() in LOG_SUFFIXES for suffix in path.suffixes)
    if is_named_so:
        path.stat()  # A broken link is a lost log, so it is an error.
    return path.is_file() and (is_named_so or _may_hold_a_log(path))


def _may_hold_a_log(path: Path) -> bool:
    if is_program_or_disk(path):
        return False
    try:
        return any(line.endswith(HEADER) or INSIDE_A_RUN.search(line) for line in read_lines(path))
    except Incomplete:
        return True


def _is_told_elsewhere(path: Path) -> bool:
    """Whether another log in the same folder already covers this file's run."""
    results = path.with_name(folder.RESULTS)
    if path.name == folder.SERIAL:
        return results.is_file() and _run_ids(path) == _run_ids(results)
    if path.name == folder.WRITE_LOG:
        return not _may_hold_a_log(path)
    return _is_merged(path) or (path.name == DAMAGED_RECORD and results.is_file())


def _run_ids(path: Path) -> set[str]:
    runs = set()
    with suppress(Incomplete):
        for line in read_lines(path):
            if found := _RUN_ID.search(line):
                runs.add(found[1])
    return runs


def _is_merged(path: Path) -> bool:
    return (path.name == folder.RESULTS and path.with_name(MERGED_RUNS).is_dir()
            and folder.MERGED_NOTE in itertools.islice(read_lines(path), 3))
