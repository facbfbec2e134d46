"""The fourth witness: the emulator's record of its writes must bear the kernel out."""

import tempfile
import weakref
from collections.abc import Iterator

from ptwake_host.checks.host_check import Evidence
from ptwake_host.checks.writelog import Moment, Write, WriteLog
from ptwake_host.log import ranges, window
from ptwake_host.log.ktap import Note, Result, Verdict
from ptwake_host.log.window import Window

NAME = "host.emulator-log"
# These tests run the unfixed driver, and pass by catching its stray writes.
CONTROL_PREFIX = "suspend.control-"


class EmulatorLogCheck:
    def __init__(self) -> None:
        # On disk, since a soak has a window for each cycle and CPU.
        self._windows = tempfile.TemporaryFile("w+", encoding="utf-8")
        weakref.finalize(self, self._windows.close)
        self._test = ""
        # The resets announced in this cycle: its windows began before them.
        self._resets_in_cycle = 0
        self._cycle_ended = False

    def observe(self, note: Note) -> None:
        if note.key == "window":
            print(self._resets_in_cycle, note.value, file=self._windows)
            self._cycle_ended = True
        elif note.key in ("step", "reset"):
            test = note.value.partition(": ")[0] if note.key == "step" else self._test
            if self._cycle_ended or test != self._test:
                self._resets_in_cycle = 0
            self._test, self._cycle_ended = test, False
            self._resets_in_cycle += note.announces_reset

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
        controls = {test for test in passed if test.startswith(CONTROL_PREFIX)}
        wakes = _WakeCount()
        self._windows.seek(0)
        for line in self._windows:
            resets_within, _, text = line.rstrip("\n").partition(" ")
            seen = window.parse(text)
            yield from wakes.add(seen)
            writes = _writes_within(seen, int(resets_within), log)
            stray = [part for write in writes
                     for part in ranges.outside(write.addresses, seen.buffer)]
            if stray:
                controls.discard(seen.test)
            for complaint in (*_compare_stray(seen, stray, seen.test in passed),
                              *_compare_traced(seen, writes)):
                yield f"{seen}: {complaint}"
        if wakes.count != (real := log.count_wakes()):
            yield f"the kernel counted {wakes.count} wakes, the emulator {real}"
        for test in sorted(controls):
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


def _writes_within(seen: Window, resets_within: int, log: WriteLog) -> list[Write]:
    first = Moment(seen.wake - seen.slept, seen.resets - resets_within, seen.from_tsc)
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
    elif passed and not seen.test.startswith(CONTROL_PREFIX):
        yield f"the test passed in spite of a stray write at {ranges.show(written[0])}"
    elif passed and not seen.more_stray:
        # By page: the kernel cannot see a byte that was overwritten with the value it had.
        reported = [ranges.whole_pages(blamed) for blamed in seen.stray]
        for part in written:
            for missed in ranges.outside(part, reported):
                yield f"the kernel did not report the stray write at {ranges.show(missed)}"


def _compare_traced(seen: Window, writes: list[Write]) -> Iterator[str]:
    """With no sleep in the window, any write in it will do."""
    woken = [write for write in writes if write.enabled.wakes == seen.wake]
    if seen.traced and not any(ranges.overlap(write.addresses, part)
                               for part in seen.buffer for write in woken):
        buffer = ",".join(map(ranges.show, seen.buffer)) or "none"
        yield ("the kernel saw the trace continue, but the emulator wrote nothing to its buffer "
               f"({buffer}) {'after the wake' if seen.slept else 'in that time'}")
