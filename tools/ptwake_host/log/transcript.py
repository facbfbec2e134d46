"""The KTAP that the host prints: the kernel's log as it arrives, then the host's own results.

`run`, `listen` and `report` all judge a log through this one class.
"""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from ptwake_host.checks.host_check import Evidence, HostCheck
from ptwake_host.log.ktap import (BAIL_OUT, DECODE_RESULT, END, HEADER, Item, Log, Note, Plan,
                                  Result, Verdict)
from ptwake_host.log.released import Upgrader
from ptwake_host.log.traces import Collector
from ptwake_host.results.builder import DigestBuilder
from ptwake_host.results.digest import Run
from ptwake_host.status import worst

# The name of the ERROR result of a run that broke outside any test.
RUN_RESULT = "host.run"
MAX_EARLY_NOTES = 200


class Transcript:
    """If anything goes wrong with the run, kunit.py and prove both see a failure in the output."""

    def __init__(self, outputs: Sequence[IO[str]] = (), checks: Sequence[HostCheck] = ()) -> None:
        self.log = Log()
        self.results: list[Result] = []
        self.traces = Collector()
        self._planned = False
        self._outputs = outputs
        self._checks = checks
        self._digest = DigestBuilder()
        self._observers = [self.log.observe, self._digest.observe, self.traces.observe,
                           *(check.observe for check in checks)]
        self._upgrader = Upgrader()
        self._early_notes: deque[str] = deque(maxlen=MAX_EARLY_NOTES)

    def read(self, line: str) -> Item | None:
        """Take a line from the machine. Return what it added, as Log.read() does."""
        item = self.log.read(line)
        if isinstance(item, Note) and item.key == "timing" and self._planned:
            # Three lines in four of a soak are these, and only the digest reads them.
            self._digest.observe(item)
            self._print(item.line)
        elif isinstance(item, Note):
            for note in self._upgrader.upgrade(item):
                self._note(note)
        elif isinstance(item, Result) and not (item.is_undecoded and self._checks):
            # Traces that were not decoded last time get another try.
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
        evidence = Evidence(self.log, self.traces, write_log)
        if problem:
            problem = self._give_up(problem)
        else:
            self._judge(evidence)
        status = worst(self.log.status(), *(result.status for result in self.results))
        self._print(f"{END}status={status.value}")
        self.flush()
        kernels = [elf for check in self._checks for elf in check.kernels(evidence)]
        return self._digest.finish(source, self.log, status, problem, self.traces.traces, kernels)

    def _lost_trace(self) -> str:
        """An earlier pass of host.decode does not hold for a copy that has since lost a trace."""
        passed = any(result.name == DECODE_RESULT and result.verdict is Verdict.PASS
                     for result in self.results)
        return next(iter(self.traces.problems()), "") if passed else ""

    def _judge(self, evidence: Evidence) -> None:
        """A log that the host has printed already holds the results of its checks."""
        present = {result.name for result in self.results}
        for check in self._checks:
            if check.name not in present:
                self._result(check.judge(evidence))

    def _give_up(self, problem: str) -> str:
        """Print an ERROR result for `problem`, unless the log has it. Return its reason."""
        last = self.results[-1] if self.results else None
        if last and last.verdict is Verdict.ERROR and last.reason == self.log.bail_out:
            problem = last.reason
        else:
            for line in self.log.chatter if self.log.started else []:
                self._note(Note(f"# firmware-said: {line}", "firmware-said", line))
            problem = " ".join((problem + self._whereabouts()).split())
            self._result(Result((RUN_RESULT, *self.log.running)[-1], Verdict.ERROR, problem))
        self._print(f"{BAIL_OUT} {problem}")
        return problem

    def _whereabouts(self) -> str:
        if saved := self.log.last_save:
            test, cycle = saved.get("test", "none"), saved.get("cycle", "0")
            return ("; it was last saved " + ("between tests" if test == "none" else f"in {test}")
                    + f", at cycle {cycle}" * (cycle != "0"))
        if self.log.last_step:
            return f"; last step: {self.log.last_step}"
        if self.log.started or self.log.incomplete:
            return ""
        return "; the kernel never started its log" + "".join(
            f", and the firmware last said: {line}" for line in self.log.chatter[-1:])

    def _plan(self, count: int) -> None:
        self._planned = True
        for line in (HEADER, f"1..{count}", *self._early_notes):
            self._print(line)

    def _note(self, note: Note) -> None:
        for observer in self._observers:
            observer(note)
        if note.line:
            (self._print if self._planned else self._early_notes.append)(note.line)

    def _result(self, result: Result) -> None:
        if not self._planned:
            self._plan(1)
        self.results.append(result)
        self._digest.close_test(result)
        self._print(result.line(len(self.results)))

    def _print(self, line: str) -> None:
        for output in self._outputs:
            output.write(line + "\n")
