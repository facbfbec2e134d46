"""What `run` and `listen` share: judging a machine's log while it is printed."""

import io
import select
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ptwake_host.checks.host_check import HostCheck
from ptwake_host.commands import summary
from ptwake_host.log.ktap import BAIL_OUT, END, Item, Result, Verdict
from ptwake_host.log.lines import LineSplitter, printable
from ptwake_host.log.transcript import RUN_RESULT, Transcript
from ptwake_host.reports import folder, text
from ptwake_host.reports.overview import Report
from ptwake_host.results.digest import Run
from ptwake_host.signals import Interrupted
from ptwake_host.status import Status, worst


@dataclass(frozen=True)
class Output:
    """The flags --out, --kernel and --brief."""

    folder: Path | None
    kernel: Path | None
    brief: bool

    def clear(self) -> None:
        if self.folder:
            folder.prepare(self.folder, folder.RESULTS, folder.SERIAL, folder.WRITE_LOG)


class Session:
    """Prints the results as they arrive, and saves them in --out however the run ends."""

    def __init__(self, source: str, checks: Sequence[HostCheck], output: Output,
                 write_log: Path | None = None) -> None:
        output.clear()
        self._source, self._output, self._write_log = source, output, write_log
        self._unprinted = io.StringIO()
        self._transcript = Transcript([self._unprinted], checks)
        self._splitter = LineSplitter()
        self.log = self._transcript.log
        self._started = self._heard = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def silent_seconds(self) -> float:
        """Since the kernel's last line. What firmware prints does not count."""
        return time.monotonic() - self._heard

    def feed(self, data: bytes) -> list[Item]:
        """Take bytes from the machine. Return what they added to its log."""
        self._save(folder.SERIAL, data)
        items = []
        for line in self._splitter.feed(data):
            if (item := self._transcript.read(line)) is not None:
                items.append(item)
                summary.progress(item, self.log, self._output.brief)
        if items:
            self._heard = time.monotonic()
            ktap = self._take_ktap()
            try:
                self._save(folder.RESULTS, ktap.encode())
            finally:
                self._print(ktap)
        return items

    def judge(self, follow: Callable[["Session"], str]) -> Status:
        """`follow` feeds the session, and returns what cut the run short, if anything did."""
        lost = None
        try:
            stop_reason = follow(self)
        except folder.CannotWrite as error:
            stop_reason, lost = str(error), error
        except Interrupted as interruption:
            with suppress(OSError, folder.CannotWrite):
                self._finish(str(interruption))
            raise
        shown = len(self._transcript.results)
        run = self._finish(stop_reason, lost)
        brief, out = self._output.brief, self._output.folder
        print(*map(summary.brief_line, self._transcript.results[shown:] if brief else []), "",
              text.outcome(run, f", in {self.seconds:.0f} s", brief),
              *([f"Report: {printable(str(out / folder.PAGE))}"] if out else []),
              sep="\n", file=sys.stdout if brief else sys.stderr, flush=True)
        return run.status

    def _finish(self, stop_reason: str, lost: folder.CannotWrite | None = None) -> Run:
        """The log's last lines give the exit status, so they wait until all else is saved."""
        run = self._transcript.finish(self._source, stop_reason, self._write_log)
        ktap, out = self._take_ktap(), self._output.folder
        try:
            if lost:
                raise lost
            if out:
                self._save(folder.SERIAL, b"")
                if self._write_log:
                    with folder.writing(out):
                        shutil.copyfile(self._write_log, out / folder.WRITE_LOG)
                folder.write_reports(out, Report([run]))
                self._save(folder.RESULTS, ktap.encode())
        except folder.CannotWrite as error:
            error.status = worst(run.status, Status.ERROR)
            ktap = self._ended_by(error, ktap)
            with suppress(folder.CannotWrite):
                self._save(folder.RESULTS, ktap.encode())
            self._print(ktap)
            raise
        self._print(ktap)
        return run

    def _ended_by(self, error: folder.CannotWrite, ktap: str) -> str:
        """The last lines again, as a failure to every reader of KTAP."""
        *lines, _ = ktap.splitlines()
        if lines[-1].startswith("ok "):
            result = Result(RUN_RESULT, Verdict.ERROR, str(error))
            lines[-1] = result.line(len(self._transcript.results))
        if not lines[-1].startswith(BAIL_OUT):
            lines.append(f"{BAIL_OUT} {error}")
        return "\n".join([*lines, f"{END}status={error.status.value}\n"])

    def _take_ktap(self) -> str:
        ktap = self._unprinted.getvalue()
        self._unprinted.seek(0)
        self._unprinted.truncate()
        return ktap

    def _print(self, ktap: str) -> None:
        if not self._output.brief:
            print(ktap, end="", flush=True)

    def _save(self, name: str, data: bytes) -> None:
        if out := self._output.folder:
            with folder.writing(out), (out / name).open("ab") as file:
                file.write(data)


def check_reader() -> None:
    """Raise BrokenPipeError if our reader has gone, without waiting for a line to print."""
    poll = select.poll()
    poll.register(sys.stdout, select.POLLERR)
    if any(events & select.POLLERR for _, events in poll.poll(0)):
        raise BrokenPipeError
