"""The KTAP that the host prints: the kernel's log as it arrives, then the host's own results."""

from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from .checks import Evidence, HostCheck
from .ktap import BAIL_OUT, HEADER, Item, Log, Note, Plan, Result, Verdict
from .status import Status, worst

# Takes the blame for a run that broke outside any test.
RUN_RESULT = "host.run"


class Transcript:
    """Whatever goes wrong, what this has printed is a failure to kunit.py and to prove."""

    def __init__(self, outputs: Sequence[TextIO], checks: Sequence[HostCheck]) -> None:
        self.log = Log()
        self.results: list[Result] = []
        self.problem = ""
        self._outputs = outputs
        self._checks = checks
        self._planned = False
        self._early_notes: list[str] = []

    def read(self, line: str) -> Item | None:
        """Take a line from the machine. Return what it added, as Log.read() does."""
        item = self.log.read(line)
        if isinstance(item, Plan):
            self._plan(item.count + len(self._checks) if item.count else 1)
        elif isinstance(item, Result):
            self._result(item)
        elif isinstance(item, Note):
            for check in self._checks:
                check.observe(item)
            if self._planned:
                self._print(item.line)
            else:
                self._early_notes.append(item.line)
        return item

    def finish(self, mishap: str, write_log: Path | None) -> Status:
        """Close the log of a stopped machine. `mishap` says what cut the run short, if any."""
        if self.log.end is None and self.log.bail_out is None and mishap:
            self.problem = mishap
        else:
            self.problem = self.log.problem()
        if self.problem:
            self._give_up()
        else:
            for check in self._checks:
                self._result(check.judge(Evidence(self.log, write_log)))
        status = worst(self.log.status(), *(result.status for result in self.results))
        self._print(f"# end: status={status.value}")
        return status

    def _give_up(self) -> None:
        if self.log.last_step:
            self.problem += f"; last step: {self.log.last_step}"
        elif not self.log.started:
            self.problem += "; the kernel never started its log"
            if self.log.last_chatter:
                self.problem += f", and the firmware last said: {self.log.last_chatter}"
        if not self._planned:
            self._plan(1)
        self._result(Result(self._unfinished_test(), Verdict.ERROR, self.problem))
        self._print(f"{BAIL_OUT} {' '.join(self.problem.split())}")

    def _unfinished_test(self) -> str:
        name = self.log.last_step.partition(": ")[0]
        is_test = "." in name and name.replace(".", "").replace("-", "").isalnum()
        finished = any(result.name == name for result in self.results)
        return name if is_test and not finished else RUN_RESULT

    def _plan(self, count: int) -> None:
        self._planned = True
        for line in (HEADER, f"1..{count}", *self._early_notes):
            self._print(line)

    def _result(self, result: Result) -> None:
        self.results.append(result)
        self._print(result.line(len(self.results)))

    def _print(self, line: str) -> None:
        for output in self._outputs:
            print(line, file=output, flush=True)
