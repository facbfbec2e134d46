"""The KTAP that the host prints: the kernel's log as it arrives, then the host's own results.

`run`, `listen` and `report` all judge a log through this one class.
"""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from ptwake_host.checks.decode import NAME as DECODE_RESULT
from ptwake_host.checks.host_check import Evidence, HostCheck
from ptwake_host.log.ktap import (BAIL_OUT, END, HEADER, Item, Log, Note, Plan, Result, Verdict,
                                  test_of_step)
from ptwake_host.log.traces import Collector
from ptwake_host.results.builder import Recorder
from ptwake_host.results.digest import Run
from ptwake_host.status import worst

# Takes the blame for a run that broke outside any test.
RUN_RESULT = "host.run"
MAX_EARLY_NOTES = 200


class Transcript:
    """Whatever goes wrong, what this has printed is a failure to kunit.py and to prove."""

    def __init__(self, outputs: Sequence[IO[str]], checks: Sequence[HostCheck]) -> None:
        self.log = Log()
        self.results: list[Result] = []
        self.traces = Collector()
        self._planned = False
        self._outputs = outputs
        self._checks = checks
        self._recorder = Recorder()
        self._early_notes: deque[str] = deque(maxlen=MAX_EARLY_NOTES)

    def read(self, line: str) -> Item | None:
        """Take a line from the machine. Return what it added, as Log.read() does."""
        item = self.log.read(line)
        if isinstance(item, Note):
            self._note(item)
        elif isinstance(item, Result):
            self._result(item)
        elif isinstance(item, Plan) and not self._planned:
            self._plan(item.count + len(self._checks) if item.count else 1)
        return item

    def flush(self) -> None:
        for output in self._outputs:
            output.flush()

    def finish(self, source: str, mishap: str = "", write_log: Path | None = None) -> Run:
        """Close the log of a stopped machine. `mishap` says what cut the run short, if any."""
        cut_short = not self.log.is_over and self.log.bail_out is None
        problem = mishap if cut_short and mishap else self.log.problem() or self._lost_trace()
        if problem:
            problem = self._give_up(problem)
        else:
            self._judge(Evidence(self.log, write_log))
        status = worst(self.log.status(), *(result.status for result in self.results))
        self._print(f"{END}status={status.value}")
        self.flush()
        return self._recorder.finish(source, self.log, status, problem, self.traces.traces)

    def _lost_trace(self) -> str:
        """A recorded pass of the traces does not stand for a copy that has since lost one."""
        passed = any(result.name == DECODE_RESULT and result.verdict is Verdict.PASS
                     for result in self.results)
        return next(iter(self.traces.problems()), "") if passed else ""

    def _judge(self, evidence: Evidence) -> None:
        """A log that the host has printed already holds the results of its checks."""
        recorded = {result.name for result in self.results}
        for check in self._checks:
            result = check.judge(evidence)
            if result.name not in recorded:
                self._result(result)

    def _give_up(self, problem: str) -> str:
        """Print the result that takes the blame, unless the host has before. Return its reason."""
        last = self.results[-1] if self.results else None
        if last and last.verdict is Verdict.ERROR and last.reason == self.log.bail_out:
            problem = last.reason
        else:
            problem = " ".join((problem + self._whereabouts()).split())
            self._result(Result(self._unfinished_test(), Verdict.ERROR, problem))
        self._print(f"{BAIL_OUT} {problem}")
        return problem

    def _whereabouts(self) -> str:
        if self.log.last_step:
            return f"; last step: {self.log.last_step}"
        if self.log.started:
            return ""
        chatter = self.log.last_chatter[:200]
        return ("; the kernel never started its log"
                + (f", and the firmware last said: {chatter}" if chatter else ""))

    def _unfinished_test(self) -> str:
        name = test_of_step(self.log.last_step)
        finished = any(result.name == name for result in self.results)
        return name if name and not finished else RUN_RESULT

    def _plan(self, count: int) -> None:
        self._planned = True
        for line in (HEADER, f"1..{count}", *self._early_notes):
            self._print(line)

    def _note(self, note: Note) -> None:
        self._recorder.observe(note)
        self.traces.observe(note)
        for check in self._checks:
            check.observe(note)
        if self._planned:
            self._print(note.line)
        else:
            self._early_notes.append(note.line)

    def _result(self, result: Result) -> None:
        if not self._planned:
            self._plan(1)
        self.results.append(result)
        self._recorder.close_test(result)
        self._print(result.line(len(self.results)))

    def _print(self, line: str) -> None:
        for output in self._outputs:
            output.write(line + "\n")
