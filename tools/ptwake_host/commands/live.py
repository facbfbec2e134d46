"""What `run` and `listen` share: judging a machine's log while it is printed."""

import select
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from ptwake_host.checks.host_check import HostCheck
from ptwake_host.commands import summary
from ptwake_host.log.ktap import Item
from ptwake_host.log.lines import LineSplitter
from ptwake_host.log.transcript import Transcript
from ptwake_host.reports import folder, text
from ptwake_host.reports.overview import Report
from ptwake_host.results.digest import Run
from ptwake_host.signals import Interrupted
from ptwake_host.status import Status


class Session(ExitStack):
    """KTAP goes to standard output, and every result to the folder `out`, however it ends."""

    def __init__(self, source: str, checks: Sequence[HostCheck], out: Path | None,
                 write_log: Path | None = None) -> None:
        super().__init__()
        self._source, self._out, self._write_log = source, out, write_log
        outputs = [sys.stdout]
        if out:
            folder.prepare(out, folder.RESULTS, folder.SERIAL, folder.WRITE_LOG)
            file = (out / folder.RESULTS).open("w", encoding="utf-8")
            outputs.insert(0, self.enter_context(file))
        self._transcript = Transcript(outputs, checks)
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
        items = []
        for line in self._splitter.feed(data):
            if (item := self._transcript.read(line)) is not None:
                items.append(item)
                summary.progress(item, self.log)
        if items:
            self._transcript.flush()
            self._heard = time.monotonic()
        return items

    def judge(self, follow: Callable[["Session"], str]) -> Status:
        """`follow` feeds the session, and returns what cut the run short, if anything did."""
        try:
            stop_reason = follow(self)
        except Interrupted as interruption:
            with suppress(OSError):
                self._finish(str(interruption))
            raise
        run = self._finish(stop_reason)
        print("", text.outcome(run, f", in {self.seconds:.0f} s"), sep="\n", file=sys.stderr)
        if self._out:
            print(f"Report: {self._out / folder.PAGE}", file=sys.stderr)
        return run.status

    def _finish(self, stop_reason: str) -> Run:
        run = self._transcript.finish(self._source, stop_reason, self._write_log)
        if self._out:
            folder.write_reports(self._out, Report([run]))
        return run


def check_reader() -> None:
    """Raise BrokenPipeError if our reader has gone, without waiting for a line to print."""
    poll = select.poll()
    poll.register(sys.stdout, select.POLLERR)
    if any(events & select.POLLERR for _, events in poll.poll(0)):
        raise BrokenPipeError
