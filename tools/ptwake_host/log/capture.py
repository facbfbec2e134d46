"""Saved logs: reading the runs in one."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ptwake_host.log import files
from ptwake_host.log.transcript import Transcript


def read_runs(path: Path, new_transcript: Callable[[], Transcript] = Transcript
              ) -> Iterator[Transcript]:
    """Each run in the file, read and ready to finish. A file with none gives one empty run."""
    transcript, found = new_transcript(), False
    try:
        for line in files.read_lines(path):
            transcript.read(line)
            while transcript.log.is_over:
                yield transcript
                begins_next = transcript.log.superseded
                transcript, found = new_transcript(), True
                if begins_next:
                    transcript.read(line)
    except files.Incomplete as reason:
        transcript.log.incomplete, found = str(reason), False
    if transcript.log.started or not found:
        yield transcript
