"""host.emulator-log: the emulator's log of its writes must agree with what the kernel saw."""

import tempfile
import weakref
from collections.abc import Iterator

from ptwake_host.checks.host_check import Evidence, HostCheck
from ptwake_host.checks.writelog import Moment, Write, WriteLog
from ptwake_host.log import ranges, window
from ptwake_host.log.ktap import Note, Result, Verdict
from ptwake_host.log.window import Window

NAME = "host.emulator-log"


class EmulatorLogCheck(HostCheck):
    name = NAME

    def __init__(self) -> None:
        # On disk, since a soak has a window for each cycle and CPU.
        self._windows = tempfile.TemporaryFile("w+", encoding="utf-8")
        weakref.finalize(self, self._windows.close)

    def observe(self, note: Note) -> None:
        if note.key == "window":
            print(note.value, file=self._windows)

    def judge(self, evidence: Evidence) -> Result:
        if evidence.write_log is None:
            return Result(NAME, Verdict.SKIP, "no emulator is loaded")
        passed = {result.name for result in evidence.log.results
                  if result.verdict is Verdict.PASS}
        try:
            with evidence.write_log.open(errors="replace") as lines:
                found = self._disagreements(passed, WriteLog(lines))
                first, others = next(found, ""), sum(1 for _ in found)
        except ValueError as error:
            return Result(NAME, Verdict.ERROR, str(error))
        if first:
            return Result(NAME, Verdict.FAIL, first + (f" (and {others} more)" if others else ""))
        if not self._windows.tell():
            return Result(NAME, Verdict.SKIP, "nothing slept, so there is no window to compare")
        return Result(NAME, Verdict.PASS)

    def _disagreements(self, passed: set[str], log: WriteLog) -> Iterator[str]:
        caught: dict[str, bool] = {}  # by control
        wakes = _WakeCount()
        self._windows.seek(0)
        for seen in (each for line in self._windows for each in window.parse(line.rstrip())):
            yield from wakes.add(seen)
            writes = _writes_within(seen, log)
            stray = [part for write in writes
                     for part in ranges.outside(write.addresses, seen.buffer)]
            if seen.control and seen.test in passed:
                caught[seen.test] = caught.get(seen.test) or bool(stray)
            for complaint in (*_compare_stray(seen, stray, seen.test in passed),
                              *_compare_traced(seen, writes)):
                yield f"{seen}: {complaint}"
        if wakes.count != (real := log.count_wakes()):
            yield f"the kernel counted {wakes.count} wakes, the emulator {real}"
        for test in (test for test in caught if not caught[test]):
            yield f"{test} passed, but the emulator made no stray write for it to catch"


class _WakeCount:
    """Each wake has one window, or one for each CPU that traced."""

    def __init__(self) -> None:
        self.count = 0
        self._latest = 0
        self._cpus: set[int | None] = set()

    def add(self, seen: Window) -> Iterator[str]:
        if not seen.slept:
            return
        if seen.wake != self._latest or seen.cpu in self._cpus:
            self.count += 1
            if seen.wake != self._latest + 1:
                yield f"the kernel calls wake {self.count} wake {seen.wake}"
            self._latest, self._cpus = seen.wake, set()
        self._cpus.add(seen.cpu)


def _writes_within(seen: Window, log: WriteLog) -> list[Write]:
    first = Moment(seen.wake - seen.slept, seen.from_resets, seen.from_tsc)
    last = Moment(seen.wake, seen.resets, seen.to_tsc)
    return [write for write in log.between(first, last) if seen.cpu in (None, write.cpu)]


def _compare_stray(seen: Window, written: list[range], passed: bool) -> Iterator[str]:
    """`written` is what the emulator wrote outside the buffer during the window `seen`."""
    for blamed in seen.stray:
        if not any(ranges.overlap(blamed, part) for part in written):
            yield (f"the kernel blames the trace for {ranges.show(blamed)}, "
                   "where the emulator made no stray write")
    if not written:
        return
    if not seen.stray:
        yield (f"the emulator wrote {ranges.show(written[0])}, outside the buffer, "
               "and the kernel found no stray write")
    elif passed and not seen.control:
        yield f"the test passed in spite of a stray write at {ranges.show(written[0])}"
    elif passed and not seen.more_stray:
        # By page: the kernel cannot see a byte that was overwritten with the value it had.
        reported = [ranges.whole_pages(blamed) for blamed in seen.stray]
        for part in written:
            for missed in ranges.outside(part, reported):
                yield f"the kernel did not report the stray write at {ranges.show(missed)}"


def _compare_traced(seen: Window, writes: list[Write]) -> Iterator[str]:
    """Only writes made after the wake count, unless the window had no sleep."""
    woken = [write for write in writes if write.enabled.wakes == seen.wake]
    if seen.traced and not any(ranges.overlap(write.addresses, part)
                               for part in seen.buffer for write in woken):
        buffer = ",".join(map(ranges.show, seen.buffer)) or "none"
        yield ("the kernel saw the trace continue, but the emulator wrote nothing to its buffer "
               f"({buffer}) {'after the wake' if seen.slept else 'in that time'}")
