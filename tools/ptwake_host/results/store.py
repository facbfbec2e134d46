"""The runs of one report. Their evidence waits on disk, so that a rack's year fits in memory."""

import functools
import pickle
from dataclasses import replace
from typing import IO, Any

from ptwake_host.log.ktap import Result
from ptwake_host.results.digest import Details, Run, Test

SHARED = 1024
_NO_DETAILS = Details()


class RunStore:
    def __init__(self, file: IO[bytes]) -> None:
        """`file` is an empty temporary file."""
        self.outlines: list[Run] = []
        self._file = file
        self._offsets: list[int] = []

    def add(self, run: Run) -> None:
        self._offsets.append(self._file.seek(0, 2))
        pickle.dump(run, self._file)
        self.outlines.append(outline(run))

    def load(self, index: int) -> Run:
        self._file.seek(self._offsets[index])
        run: Run = pickle.load(self._file)
        return run


def outline(run: Run) -> Run:
    """What verdicts, comparisons and the text of several runs need."""
    return replace(run, tests=[_bare(test.result) for test in run.tests],
                   header={_shared(key): _shared(value) for key, value in run.header.items()},
                   scanned=_shared(tuple(run.scanned)),
                   phase_us={_shared(phase): time for phase, time in run.phase_us.items()},
                   summary=[], traces=[], boot_log=[], waits=[], benchmarks=[], fingerprint=[])


@functools.lru_cache(maxsize=SHARED)
def _bare(result: Result) -> Test:
    return Test(result, _NO_DETAILS)


@functools.lru_cache(maxsize=SHARED)
def _shared(value: Any) -> Any:
    """One object for all equal values."""
    return value
