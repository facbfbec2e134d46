"""The tests of `ptwake linux`, and what each must show."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ptwake_host.log.ktap import Result, Verdict, fields
from ptwake_host.log.ranges import PAGE_SIZE

CTL_TOPA = 1 << 8
# Where ToPA has a single entry, Linux pads out a region that has no more room than this.
PADDED_BYTES = 512


class Position(NamedTuple):
    """What the output registers hold."""

    base: int
    entry: int  # or a single range's mask
    offset: int

    @classmethod
    def read(cls, words: dict[str, str]) -> "Position":
        offset, entry = divmod(int(words["mask"], 0), 1 << 32)
        return cls(int(words["base"], 0), entry, offset)

    def leads_to(self, later: "Position") -> bool:
        return later == self or (later.offset == 0 and 0 < -self.offset % PAGE_SIZE <= PADDED_BYTES)

    def __str__(self) -> str:
        return f"OUTPUT_BASE={self.base:#x} OUTPUT_MASK_PTRS={self.offset << 32 | self.entry:#x}"


@dataclass(frozen=True)
class Case:
    name: str
    pages: int  # of the AUX buffer; 0 for no trace
    sleeps: bool
    snapshot: bool = False
    per_thread: bool = False

    @property
    def is_control(self) -> bool:
        return not (self.pages and self.sleeps)

    @property
    def request(self) -> str:
        return (f"pages={self.pages} per_thread={self.per_thread:d} snapshot={self.snapshot:d} "
                f"sleeps={self.sleeps:d}")


# The traces with no sleep come first, since after any sleep an affected driver's cache is stale.
# linux.normal comes last, since an affected kernel may crash in it.
CASES = (
    Case("linux.single-range-awake", 1, sleeps=False, snapshot=True),
    Case("linux.topa-awake", 4, sleeps=False, snapshot=True),
    Case("linux.per-thread-awake", 4, sleeps=False, per_thread=True),
    Case("linux.normal-awake", 4, sleeps=False),
    Case("linux.sleep-alone", 0, sleeps=True),
    Case("linux.single-range", 1, sleeps=True, snapshot=True),
    Case("linux.topa", 4, sleeps=True, snapshot=True),
    Case("linux.per-thread", 4, sleeps=True, per_thread=True),
    Case("linux.normal", 4, sleeps=True),
)


@dataclass
class Witness:
    """What the emulator logged during one case."""

    wakes: int = 0
    before: set[int] = field(default_factory=set)  # the addresses written before the first wake
    after: set[int] = field(default_factory=set)
    used_topa: set[bool] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)
    stopped_at: Position | None = None  # by the last stop before the wake, if no start followed
    resumed_at: Position | None = None

    @classmethod
    def read(cls, lines: Iterable[str]) -> "Witness":
        seen = cls()
        for line in lines:
            record, words = line.partition(" ")[0].strip(), fields(line)
            if record == "wake":
                seen.wakes += 1
            elif record == "enable":
                seen.used_topa.add(bool(int(words["ctl"], 0) & CTL_TOPA))
                if seen.wakes:
                    seen.resumed_at = seen.resumed_at or Position.read(words)
                else:
                    seen.stopped_at = None
            elif record == "disable" and not seen.wakes:
                seen.stopped_at = Position.read(words)
            elif record == "error":
                seen.errors.append(words["reason"])
            elif record == "write":
                start, size = int(words["start"], 0), int(words["size"], 0)
                (seen.after if seen.wakes else seen.before).update(range(start, start + size))
        return seen


def judge(case: Case, page_0: bytes, seen: Witness, answer: dict[str, str] | str) -> Result:
    """`answer` is the probe's, or the reason why there is none. Only the bug itself is a FAIL."""
    changed = len(page_0) - page_0.count(0)
    by_trace = any(address < PAGE_SIZE for address in seen.before | seen.after)
    if changed and by_trace and seen.wakes and not case.is_control:
        return Result(case.name, Verdict.FAIL,
                      f"after the wake, the trace overwrote {changed} bytes of physical page 0")
    if isinstance(answer, str):
        problem = answer
    elif changed or by_trace:
        problem = (f"{changed} bytes of page 0 changed, and the emulator's log has "
                   f"{'a' if by_trace else 'no'} write there")
    elif seen.wakes != case.sleeps:
        problem = f"the emulator saw {seen.wakes} wakes from S3, not {case.sleeps:d}"
    else:
        problem = _trace_problem(case, seen, answer) if case.pages else ""
    return Result(case.name, Verdict.ERROR if problem else Verdict.PASS, problem)


def _trace_problem(case: Case, seen: Witness, answer: dict[str, str]) -> str:
    """The probe laps its buffer before the sleep, so those writes show where the buffer is."""
    size, stray = case.pages * PAGE_SIZE, seen.after - seen.before
    when = " after the wake" * case.sleeps
    if seen.errors:
        return f"the CPU stopped the trace with an operational error: {seen.errors[0]}"
    if len(seen.before) != size:
        return f"the trace covered {len(seen.before)} bytes of memory, and its buffer has {size}"
    if seen.used_topa != {case.pages > 1}:
        return f"the kernel did not use {'ToPA' if case.pages > 1 else 'single-range'} output"
    if stray:
        return f"after the wake, the trace wrote outside its buffer, at {min(stray):#x}"
    if case.sleeps and (problem := _resume_problem(seen)):
        return problem
    if case.snapshot and answer["samples"] == "0":
        return f"no AUX sample with trace in it was taken{when}"
    if answer["error"]:
        return f"the trace does not decode: {answer['error']}"
    if answer["decoded"] != answer["made"]:
        return f"the trace shows {answer['decoded']} of the {answer['made']} calls made{when}"
    return ""


def _resume_problem(seen: Witness) -> str:
    if not seen.after or not seen.resumed_at:
        return "the trace did not go on after the wake"
    if not seen.stopped_at:
        return "the trace was not stopped before the sleep, so its position was lost"
    if not seen.stopped_at.leads_to(seen.resumed_at):
        return f"the trace stopped at {seen.stopped_at}, and went on at {seen.resumed_at}"
    return ""
