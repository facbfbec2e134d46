"""The folder that --out names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ptwake_host.log import traces
from ptwake_host.log.lines import printable
from ptwake_host.reports import outputs
from ptwake_host.reports.overview import MERGED_RUNS, Report
from ptwake_host.status import CommandError, UsageError

RESULTS = "results.ktap"
SERIAL = "serial.log"
WRITE_LOG = "emulator.log"
PAGE = outputs.PAGE
MERGED_NOTE = f"# merged: the log of each run is in {MERGED_RUNS}"
_RUN_FOLDER = re.compile(r"[0-9]{4,}")


class CannotWrite(CommandError):
    pass


def prepare(out: Path, *replaced: str) -> None:
    """Make the folder, and delete the reports, the traces and `replaced`. Other files stay."""
    with writing(out):
        try:
            out.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError, FileNotFoundError, PermissionError) as error:
            raise UsageError(f"--out {out}: {error.strerror}") from None
        merged = _named(out / MERGED_RUNS, _RUN_FOLDER)
        paths = [*(out / name for name in (*outputs.NAMES, *replaced)),
                 *(run / RESULTS for run in merged if run.is_dir()),
                 *(path for place in (out, *merged) for path in _named(place, traces.FILE_NAME))]
        for path in paths:
            if path.is_block_device():
                raise UsageError(f"{path} is a block device, and ptwake never writes to one")
        for path in paths:
            path.unlink(missing_ok=True)
    for place in (*merged, out / MERGED_RUNS):
        with suppress(OSError):  # It stays if it holds anything else.
            place.rmdir()


def write_reports(out: Path, report: Report) -> None:
    with writing(out):
        outputs.write(out, report)


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Name the folder if a write fails, and delete the reports, whose status is then untrue."""
    try:
        yield
    except OSError as error:
        for path in (out / name for name in outputs.NAMES):
            with suppress(OSError):
                path.unlink()
        raise CannotWrite(printable(f"cannot save the results in {out}: "
                                    f"{error.strerror or error}")) from None


def _named(place: Path, pattern: re.Pattern[str]) -> list[Path]:
    return [path for path in place.glob("*") if pattern.fullmatch(path.name)]
