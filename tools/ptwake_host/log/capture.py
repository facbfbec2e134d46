"""Saved logs: reading the runs in one."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ptwake_host.log.ktap import END, HEADER
from ptwake_host.log.lines import READ_SIZE, LineSplitter
from ptwake_host.log.transcript import Transcript
from ptwake_host.status import UsageError


def read_runs(path: Path, new_transcript: Callable[[], Transcript] = Transcript
              ) -> Iterator[Transcript]:
    """Each run in the file, read and ready to finish. A file with none gives one empty run."""
    transcript, found = new_transcript(), False
    for line in read_lines(path):
        transcript.read(line)
        while transcript.log.is_over:
            yield transcript
            begins_next = transcript.log.superseded
            transcript, found = new_transcript(), True
            if begins_next:
                transcript.read(line)
    if transcript.log.started or not found:
        yield transcript


def read_lines(path: Path) -> Iterator[str]:
    splitter = LineSplitter()
    try:
        with path.open("rb") as file:
            for data in iter(partial(file.read, READ_SIZE), b""):
                yield from splitter.feed(data)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    # A last line with no line end may be cut short, and a SKIP cut short would read as a PASS.
    # So it is kept only if it is an end line or a header, which no cut can give another meaning.
    yield from (line for line in splitter.feed(b"\n") if END in line or line.endswith(HEADER))
