"""The kernel's log: from lines of text to KTAP's items, results and a status.

Nothing here knows where the lines come from, and memory use does not grow with the cycles.
"""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ptwake_host.status import Status, worst

HEADER = "KTAP version 1"
BAIL_OUT = "Bail out!"
END = "# end: "
IDENTITY = "# ptwake: version="
MAX_RESULTS = 100_000
MAX_SUMMARIES = 1000

# Where the kernel's text starts, after a timestamp or what firmware began and did not finish.
_KERNEL_TEXT = re.compile(rf"# |(?:not )?ok \d|1\.\.\d+$|{BAIL_OUT}|{HEADER}$")
_TEST = r"[a-z0-9]+\.[\w.-]+"
_PLAN = re.compile(r"1\.\.([0-9]{1,9})")
_RESULT = re.compile(rf"(ok|not ok) ([0-9]{{1,9}}) ({_TEST})(?: # (SKIP|FAIL|ERROR)(?: (.*))?)?")
_NOTE = re.compile(r"# ([a-z-]+): (.*)")
_STEP = re.compile(rf"({_TEST}): ")
_TALLY = re.compile(r"(\d+) passed, (\d+) failed, (\d+) could not judge, (\d+) skipped")
_TALLY_LOST = "; the counts were lost with the hibernation image"
_PASS_IF_WHOLE = f", or a pass if the whole log bears that out{_TALLY_LOST}"
# What shows that a run is under way, though its header was never seen.
_INSIDE_A_RUN = re.compile(rf"{IDENTITY}|# step: |{END}status=|\bok \d+ {_TEST}")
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


class Note(NamedTuple):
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


def option_values(text: str) -> dict[str, str]:
    """The words of an `# options:` line. Text in quotes is left out, as it may look like more."""
    return fields(re.sub(r'"[^"]*"', "", text))


def test_of_step(step: str) -> str:
    """The test that a `# step:` line names, or ""."""
    named = _STEP.match(step)
    return named[1] if named else ""


class Log:
    """The state of one run, as far as its log has been read."""

    def __init__(self) -> None:
        self.started = False
        self.plan: int | None = None
        self.results: list[Result] = []
        self.summary: list[str] = []
        self.options = ""
        self.last_step = ""
        self.last_chatter = ""
        self.bail_out: str | None = None
        self.damage = ""
        self.end: Status | None = None
        # The latest line belongs to the next run: this one broke off.
        self.superseded = False
        self._identity = ""
        # What the `# verdict:` line says, once its count has been checked.
        self._claimed: str | None = None
        self._left_to_us = False
        # The tests named by the first and the latest step since the last result.
        self._stepped: tuple[str, ...] = ()

    @property
    def is_over(self) -> bool:
        return self.end is not None or self.superseded

    def read(self, line: str) -> Item | None:
        """Take the next line. Return what it adds to the body of the log, if anything."""
        if self.is_over:
            return None
        if not self.started and not self._read_start(line):
            return None
        if line.startswith("# "):  # Nearly every line of a soak, so it skips the search.
            return self._read_note(line)
        start = _KERNEL_TEXT.search(line)
        if start is None:
            return self._chatter(line)
        text = line[start.start():]
        if text.startswith("#"):
            return self._read_note(text)
        if text.startswith(BAIL_OUT):
            self.bail_out = text.removeprefix(BAIL_OUT).strip()
            return None
        if text == HEADER:
            self.superseded = True
            return None
        if (plan := _PLAN.fullmatch(text)) and self.plan is None:
            self.plan = int(plan[1])
            return Plan(self.plan)
        if parts := _RESULT.fullmatch(text):
            return self._read_result(parts)
        # Firmware may say "ok 1" too. If this was a result, the count will show it.
        return self._chatter(line) if start.start() else self._damaged(f"cannot place {text!r}")

    def problem(self) -> str:
        """Why this is not the whole and sound log of a run, or "" if it is."""
        if self.bail_out is not None:
            return f"the kernel gave up: {self.bail_out}"
        if self.damage:
            return f"the log is damaged: {self.damage}"
        if self.superseded:
            return "the log breaks off and starts again, as after a reset"
        if self.end is None:
            return "the log stops early"
        if not self.plan:
            return "the log plans no tests"
        if len(self.results) != self.plan:
            return f"the log has {len(self.results)} of {self.plan} results"
        if self.end in (Status.FAILED, Status.ERROR, Status.USAGE) and not any(
                result.status != Status.PASSED for result in self.results):
            return f"the kernel ended with status {self.end.value}, yet no result says why"
        if self.end is Status.PASSED and self._identity and self._claimed is None:
            return "the log is damaged: the kernel's count of its results is missing"
        return ""

    def status(self) -> Status:
        """The worst of what the kernel says and what its lines show."""
        statuses = [result.status for result in self.results]
        if self.end is not None:
            statuses.append(self.end)
        if self.problem():
            statuses.append(Status.ERROR)
        if self._claimed == Verdict.SKIP or all(result.verdict is Verdict.SKIP
                                                for result in self.results):
            statuses.append(Status.SKIPPED)
        return worst(*statuses)

    def _read_start(self, line: str) -> bool:
        """Look for the start of the run. Return whether `line` is part of its body."""
        if line.endswith(HEADER):
            self.started = True
        elif _INSIDE_A_RUN.search(line):
            self.started = True
            self._damaged("its first lines are missing")
            return True
        else:
            self._chatter(line)
        return False

    def _read_note(self, text: str) -> Note | None:
        parts = _NOTE.fullmatch(text)
        if parts is None:
            return Note(text)
        key, value = parts.groups()
        if key == "step":
            self.last_step = value
            if test := test_of_step(value):
                self._stepped = (*self._stepped[:1], test)
        elif key == "end":
            self.end = _END_STATUS.get(value, Status.ERROR)
            if self._left_to_us and self.end is Status.SKIPPED:
                self.end = Status.PASSED
            return None if value in _END_STATUS else self._damaged(f"cannot read {text!r}")
        elif key == "ptwake" and text.startswith(IDENTITY):
            self.superseded = self._identity not in ("", value)
            self._identity = value
        elif key == "options":
            self.options = value
        elif key == "verdict":
            self._check_tally(value)
        elif key == "summary" and len(self.summary) < MAX_SUMMARIES:
            self.summary.append(value)
        return None if self.superseded else Note(text, key, value)

    def _read_result(self, parts: re.Match[str]) -> Item:
        outcome, number, name, directive, reason = parts.groups()
        verdict = Verdict(directive or ("PASS" if outcome == "ok" else "FAIL"))
        if (outcome == "ok") != (verdict in (Verdict.PASS, Verdict.SKIP)):
            return self._damaged(f"{parts[0]!r} contradicts itself")
        if len(self.results) >= MAX_RESULTS:
            return self._damaged(f"it has more than {MAX_RESULTS} results")
        if self.plan is None or int(number) > self.plan:
            self._damaged(f"result {number} is outside the plan")
        elif int(number) != len(self.results) + 1:
            self._damaged(f"result {number} comes where {len(self.results) + 1} should")
        elif verdict is Verdict.PASS and self._stepped and name not in self._stepped:
            self._damaged(f"result {number} names {name}, but {self._stepped[0]} was running")
        self._stepped = ()
        self.results.append(Result(name, verdict, reason or ""))
        return self.results[-1]

    def _check_tally(self, text: str) -> None:
        """The kernel's own count shows a result line that lost its directive."""
        counts = Counter(result.verdict for result in self.results)
        tally = _TALLY.search(text)
        if tally is None and not text.endswith(_TALLY_LOST):
            return
        # A kernel that has forgotten its earlier results leaves a pass to those who have them.
        self._left_to_us = text.endswith(_PASS_IF_WHOLE)
        self._claimed = Verdict.PASS.value if self._left_to_us else text.partition(" ")[0]
        if tally and tally.groups() != tuple(str(counts[verdict]) for verdict in Verdict):
            self._damaged(f"its result lines do not add up to the kernel's count, {tally[0]}")

    def _chatter(self, line: str) -> Item | None:
        self.last_chatter = line.strip() or self.last_chatter
        return None

    def _damaged(self, how: str) -> Note:
        self.damage = self.damage or how
        return Note(f"# damaged: {how}", "damaged", how)
