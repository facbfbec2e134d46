"""The fourth witness: the emulator's record of its writes must bear the kernel out."""

from collections.abc import Iterator, Sequence

from . import ranges, window, writelog
from .checks import Evidence
from .ktap import Note, Result, Verdict
from .window import Window
from .writelog import Moment, WriteLog

NAME = "host.emulator-log"
# These tests run the unfixed driver, and pass by catching its stray writes.
CONTROL_PREFIX = "suspend.control-"


class EmulatorLogCheck:
    def __init__(self) -> None:
        self._windows: list[str] = []

    def observe(self, note: Note) -> None:
        if note.key == "window":
            self._windows.append(note.value)

    def judge(self, evidence: Evidence) -> Result:
        if evidence.write_log is None:
            return Result(NAME, Verdict.SKIP, "no emulator is loaded")
        try:
            with evidence.write_log.open(errors="replace") as lines:
                log = writelog.parse(lines)
        except ValueError as error:
            return Result(NAME, Verdict.ERROR, f"cannot read the emulator's log: {error}")
        try:
            windows = [window.parse(text) for text in self._windows]
        except ValueError as error:
            return Result(NAME, Verdict.ERROR, str(error))
        if not windows and not log.wakes:
            return Result(NAME, Verdict.SKIP, "nothing slept, so there is no window to compare")
        passed = {result.name for result in evidence.log.results
                  if result.verdict is Verdict.PASS}
        found = list(_disagreements(windows, passed, log))
        if not found:
            return Result(NAME, Verdict.PASS)
        others = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        return Result(NAME, Verdict.FAIL, found[0] + others)


def _disagreements(windows: Sequence[Window], passed: set[str], log: WriteLog) -> Iterator[str]:
    yield from _compare_wakes(windows, log)
    controls = {test for test in passed if test.startswith(CONTROL_PREFIX)}
    for each in windows:
        stray = [part for write in log.between(each.first, each.last)
                 for part in ranges.outside(write.addresses, each.buffer)]
        if stray:
            controls.discard(each.test)
        for complaint in _compare_stray(each, stray, each.test in passed):
            yield f"{each}: {complaint}"
        if each.traced and not _traced_after_wake(each, log):
            buffer = ",".join(map(ranges.show, each.buffer)) or "none"
            yield (f"{each}: the kernel saw the trace continue, but the emulator wrote nothing "
                   f"to its buffer ({buffer}) after the wake")
    for test in sorted(controls):
        yield f"{test} passed, but the emulator made no stray write for it to catch"


def _compare_wakes(windows: Sequence[Window], log: WriteLog) -> Iterator[str]:
    counted = [each.wake for each in windows if each.slept]
    if len(counted) != log.wakes:
        yield f"the kernel counted {len(counted)} wakes, the emulator {log.wakes}"
        return
    for real, claimed in enumerate(counted, 1):
        if real != claimed:
            yield f"the kernel calls wake {real} wake {claimed}"
            return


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


def _traced_after_wake(seen: Window, log: WriteLog) -> bool:
    return any(ranges.overlap(write.addresses, part) for part in seen.buffer
               for write in log.between(Moment(seen.wake, 0), seen.last))
