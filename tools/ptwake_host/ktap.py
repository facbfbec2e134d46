"""The kernel's log: from the bytes of a serial port to KTAP lines, results and a status.

Nothing here knows where the bytes come from, and memory use does not grow with the cycles.
"""

import re
from dataclasses import dataclass
from enum import Enum

from .status import Status, worst

HEADER = "KTAP version 1"
BAIL_OUT = "Bail out!"
MAX_LINE_BYTES = 1 << 16

# Terminal control sequences, then control characters.
_NOISE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[()][0-B]|\x1bc|[\0-\x08\x0b-\x1f\x7f-\x9f]")
# Where the kernel's text starts, on a line that firmware began and did not finish.
_KERNEL_TEXT = re.compile(rf"^#|# |(?:not )?ok \d|1\.\.\d+$|{BAIL_OUT}|{HEADER}$")
_PLAN = re.compile(r"1\.\.(\d{1,9})")
_RESULT = re.compile(r"(ok|not ok) (\d{1,9}) ([^\s#]+)(?: # (SKIP|FAIL|ERROR)(?: (.*))?)?")
_NOTE = re.compile(r"# ([a-z-]+): (.*)")
_END_STATUS = {f"status={status.value}": status for status in Status}


class Verdict(str, Enum):
    PASS = "PASS"
    FAIL = "FAIL"
    ERROR = "ERROR"
    SKIP = "SKIP"


@dataclass(frozen=True)
class Result:
    name: str
    verdict: Verdict
    reason: str = ""

    def line(self, number: int) -> str:
        if self.verdict is Verdict.PASS:
            return f"ok {number} {self.name}"
        outcome = "ok" if self.verdict is Verdict.SKIP else "not ok"
        reason = " ".join(self.reason.split())
        return f"{outcome} {number} {self.name} # {self.verdict.value} {reason}".rstrip()

    @property
    def status(self) -> Status:
        """The best status that a run with this result can have."""
        statuses = {Verdict.FAIL: Status.FAILED, Verdict.ERROR: Status.ERROR}
        return statuses.get(self.verdict, Status.PASSED)


@dataclass(frozen=True)
class Plan:
    count: int


@dataclass(frozen=True)
class Note:
    """A diagnostic line. If it reads `# key: value`, those parts are given too."""

    line: str
    key: str = ""
    value: str = ""

    @property
    def announces_reset(self) -> bool:
        return self.key == "reset" and self.value.startswith("announced")


Item = Plan | Result | Note


def fields(text: str) -> dict[str, str]:
    """The `key=value` words of a line."""
    return {key: value for key, _, value in (word.partition("=") for word in text.split())}


class LineSplitter:
    """Cuts a byte stream into lines of plain text."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[str]:
        *lines, rest = (self._partial + data).split(b"\n")
        self._partial = rest[-MAX_LINE_BYTES:]
        return [_NOISE.sub("", line.decode(errors="ignore")).rstrip() for line in lines]


class Log:
    """The state of one run, as far as its log has been read."""

    def __init__(self) -> None:
        self.started = False
        self.plan: int | None = None
        self.results: list[Result] = []
        self.summary: list[str] = []
        self.last_step = ""
        self.last_chatter = ""
        self.bail_out: str | None = None
        self.damage = ""
        self.end: Status | None = None

    def read(self, line: str) -> Item | None:
        """Take the next line. Return what it adds to the body of the log, if anything."""
        if self.end is not None:
            return None
        if not self.started and line.endswith(HEADER):
            self.started = True
            return None
        start = _KERNEL_TEXT.search(line) if self.started else None
        if start is None:
            self.last_chatter = line.strip() or self.last_chatter
            return None
        text = line[start.start():]
        if text.startswith("#"):
            return self._read_note(text)
        if text.startswith(BAIL_OUT):
            self.bail_out = text.removeprefix(BAIL_OUT).strip()
            return None
        if text == HEADER:
            return self._damaged("the log starts again")
        if plan := _PLAN.fullmatch(text):
            return self._read_plan(int(plan[1]))
        return self._read_result(text)

    def problem(self) -> str:
        """Why this is not the whole and sound log of a run, or "" if it is."""
        if self.bail_out is not None:
            return f"the kernel gave up: {self.bail_out}"
        if self.damage:
            return f"the log is damaged: {self.damage}"
        if self.end is None:
            return "the log stops early"
        if not self.plan:
            return "the log plans no tests"
        if len(self.results) != self.plan:
            return f"the log has {len(self.results)} of {self.plan} results"
        if self.end in (Status.FAILED, Status.ERROR, Status.USAGE) and not any(
                result.status != Status.PASSED for result in self.results):
            return f"the kernel ended with status {self.end.value}, yet no result says why"
        return ""

    def status(self) -> Status:
        """The worst of what the kernel says and what its lines show."""
        statuses = [result.status for result in self.results]
        if self.end is not None:
            statuses.append(self.end)
        if self.problem():
            statuses.append(Status.ERROR)
        if all(result.verdict is Verdict.SKIP for result in self.results):
            statuses.append(Status.SKIPPED)
        return worst(*statuses)

    def _read_note(self, text: str) -> Note | None:
        parts = _NOTE.fullmatch(text)
        if parts is None:
            return Note(text)
        key, value = parts.groups()
        if key == "end":
            self.end = _END_STATUS.get(value, Status.ERROR)
            return None if value in _END_STATUS else self._damaged(f"cannot read {text!r}")
        if key == "step":
            self.last_step = value
        elif key == "summary":
            self.summary.append(value)
        return Note(text, key, value)

    def _read_plan(self, count: int) -> Item:
        if self.plan is not None:
            return self._damaged("it has a second plan")
        self.plan = count
        return Plan(count)

    def _read_result(self, text: str) -> Item:
        parts = _RESULT.fullmatch(text)
        if parts is None:
            return self._damaged(f"cannot read {text!r}")
        outcome, number, name, directive, reason = parts.groups()
        verdict = Verdict(directive or ("PASS" if outcome == "ok" else "FAIL"))
        if (outcome == "ok") != (verdict in (Verdict.PASS, Verdict.SKIP)):
            return self._damaged(f"{text!r} contradicts itself")
        if self.plan is None or int(number) > self.plan:
            return self._damaged(f"{text!r} is outside the plan")
        if int(number) != len(self.results) + 1:
            self._damaged(f"result {number} comes where {len(self.results) + 1} should")
        self.results.append(Result(name, verdict, reason or ""))
        return self.results[-1]

    def _damaged(self, how: str) -> Note:
        self.damage = self.damage or how
        return Note(f"# damaged: {how}", "damaged", how)
