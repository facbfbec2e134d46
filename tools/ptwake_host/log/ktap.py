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
DECODE_RESULT = "host.decode"
NOT_DECODED = "traces not decoded"
OFF_IN_S4 = ("the machine switched off for S4 and did not come back to ptwake: it stayed off, or "
             "firmware booted something else. Switch it on, and boot the stick")
MAX_RESULTS = 100_000
MAX_CPUS = 8192
# Of what firmware prints after the kernel's last line, this many lines at each end are kept.
CHATTER_KEPT = 10
CHATTER_LENGTH = 200
TEST_NAME = r"[a-z0-9]+\.[\w.-]+"

# Where the kernel's text starts, after a timestamp or what firmware began and did not finish.
KERNEL_TEXT = re.compile(rf"# |(?:not )?ok \d|1\.\.\d+$|{BAIL_OUT}|{HEADER}$")
_PLAN = re.compile(r"1\.\.([0-9]{1,9})")
_RESULT = re.compile(rf"(ok|not ok) (\d{{1,9}}) ({TEST_NAME})(?: # (SKIP|FAIL|ERROR)(?: (.*))?)?")
_NOTE = re.compile(r"# ([a-z0-9-]+): (.*)")
_WORD = re.compile(r'(?<!\S)([^\s=]+)=(?:"([^"]*)"|(\S*))')
_COUNT_WORDS = ("passed", "failed", "errors", "skipped")  # in the order of Verdict
# What shows that a run is under way, though its header was never seen.
INSIDE_A_RUN = re.compile(rf"{IDENTITY}|# (?:step|panic|verdict|window): |# trace: id=|{END}status="
                          rf"|\bok \d+ {TEST_NAME}")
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

    @property
    def is_undecoded(self) -> bool:
        """Whether the host had no kernel to decode the traces with."""
        return (self.name == DECODE_RESULT and self.verdict is Verdict.SKIP
                and self.reason.startswith(NOT_DECODED))


@dataclass(frozen=True)
class Plan:
    count: int


class Note(NamedTuple):
    """A diagnostic line. If it reads `# key: value`, those parts are given too."""

    line: str
    key: str = ""
    value: str = ""

    @property
    def words(self) -> dict[str, str]:
        return fields(self.value)

    @property
    def announces_reset(self) -> bool:
        return self.key == "reset"


Item = Plan | Result | Note


def fields(text: str) -> dict[str, str]:
    """The `key=value` words of a line. A value in double quotes may have spaces."""
    return {key: quoted or plain for key, quoted, plain in _WORD.findall(text)}


def number(text: str) -> int:
    """Read a decimal or hexadecimal number of the kernel's, or raise ValueError."""
    value = int(text, 0)
    if not 0 <= value < 1 << 64:
        raise ValueError(text)
    return value


def cpu_numbers(text: str) -> list[int]:
    """Read a list such as `0-3,8`, or raise ValueError."""
    cpus: set[int] = set()
    for first, _, last in (part.partition("-") for part in text.split(",")):
        cpus.update(range(number(first), min(number(last or first) + 1, MAX_CPUS)))
    return sorted(cpus)


class Log:
    """The state of one run, as far as its log has been read."""

    def __init__(self) -> None:
        self.started = False
        self.plan: int | None = None
        self.results: list[Result] = []
        self.options = ""
        self.last_step = ""
        self.last_save: dict[str, str] = {}  # the words of a `# save:` line that no step followed
        self.is_hibernating = False  # whether the log ends at the way into S4
        self.chatter: list[str] = []  # what others have printed since the kernel's last line
        self.incomplete = ""  # why the file cannot give the rest of the log
        self.bail_out: str | None = None
        self.damage = ""
        self.end: Status | None = None
        # True if this run broke off, and the latest line belongs to the next one.
        self.superseded = False
        self._identity = ""
        self._counts: dict[str, str] = {}
        # The tests that have begun since the last result: the first and the latest.
        self.running: tuple[str, ...] = ()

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
        start = KERNEL_TEXT.search(line)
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
        # Firmware may print "ok 1" too. If this was a damaged result, the count will be wrong.
        return self._chatter(line) if start.start() else self._damaged(f"cannot place {text!r}")

    def observe(self, note: Note) -> None:
        """Take a note that read() gave, once it has been brought up to date."""
        if note.key not in ("step", "save", "drives"):
            self.is_hibernating = note.key == "s4"
        if note.key == "step":
            self.last_step, self.last_save = note.value, {}
        elif note.key == "save":
            self.last_save = note.words
        elif note.key == "test" and re.fullmatch(TEST_NAME, name := note.words.get("name", "")):
            self.running = (*self.running[:1], name)
        elif note.key == "options":
            self.options = note.value
        elif note.key == "counts":
            # The kernel's own count exposes a result line that has lost its directive.
            self._counts, seen = note.words, Counter(result.verdict for result in self.results)
            if "lost" not in self._counts and any(self._counts.get(word) != str(seen[verdict])
                                                  for word, verdict in zip(_COUNT_WORDS, Verdict)):
                self._damaged(f"its result lines do not add up to the kernel's count, {note.value}")

    def problem(self) -> str:
        """Why this is not the whole and sound log of a run, or "" if it is."""
        if self.bail_out is not None:
            return f"the kernel gave up: {self.bail_out}"
        if self.incomplete:
            return self.incomplete
        if self.damage:
            return f"the log is damaged: {self.damage}"
        if self.superseded:
            return "the log breaks off and starts again, as after a reset"
        if self.end is None:
            return OFF_IN_S4 if self.is_hibernating else "the log stops early"
        if not self.plan:
            return "the log plans no tests"
        if len(self.results) != self.plan:
            return f"the log has {len(self.results)} of {self.plan} results"
        if self.end in (Status.FAILED, Status.ERROR, Status.USAGE) and not any(
                result.status != Status.PASSED for result in self.results):
            return f"the kernel ended with status {self.end.value}, yet no result says why"
        if self.end is Status.PASSED and self._identity and not self._counts:
            return "the log is damaged: the kernel's count of its results is missing"
        return ""

    def status(self) -> Status:
        """The worst of what the kernel says and what its lines show."""
        statuses = [result.status for result in self.results]
        if self.end is not None:
            statuses.append(self.end)
        if self.problem():
            statuses.append(Status.ERROR)
        if self._counts.get("verdict") == Verdict.SKIP or all(result.verdict is Verdict.SKIP
                                                              for result in self.results):
            statuses.append(Status.SKIPPED)
        return worst(*statuses)

    def _read_start(self, line: str) -> bool:
        """Look for the start of the run. Return whether `line` is part of its body."""
        if line.endswith(HEADER):
            self.started, self.bail_out = True, None
        elif BAIL_OUT in line:  # The kernel may give up before it has printed its header.
            self.bail_out = line.partition(BAIL_OUT)[2].strip()
        elif INSIDE_A_RUN.search(line):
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
        if self.chatter and key != "ptwake":
            self.chatter = []
        if key == "end":
            self.end = _END_STATUS.get(value, Status.ERROR)
            # A kernel that has lost its earlier results ends with SKIP at best. The host has them.
            if self.end is Status.SKIPPED and self._counts == {"verdict": "PASS", "lost": "1"}:
                self.end = Status.PASSED
            return None if value in _END_STATUS else self._damaged(f"cannot read {text!r}")
        if key == "ptwake" and text.startswith(IDENTITY):
            self.superseded = self._identity not in ("", value)
            self._identity = value
        return None if self.superseded else Note(text, key, value)

    def _read_result(self, parts: re.Match[str]) -> Item:
        outcome, position, name, directive, reason = parts.groups()
        verdict = Verdict(directive or ("PASS" if outcome == "ok" else "FAIL"))
        if (outcome == "ok") != (verdict in (Verdict.PASS, Verdict.SKIP)):
            return self._damaged(f"{parts[0]!r} contradicts itself")
        if len(self.results) >= MAX_RESULTS:
            return self._damaged(f"it has more than {MAX_RESULTS} results")
        if self.plan is None or int(position) > self.plan:
            self._damaged(f"result {position} is outside the plan")
        elif int(position) != len(self.results) + 1:
            self._damaged(f"result {position} comes where {len(self.results) + 1} should")
        elif verdict is Verdict.PASS and self.running and name not in self.running:
            self._damaged(f"result {position} names {name}, but {self.running[0]} was running")
        self.running, self.chatter, self.is_hibernating = (), [], False
        self.results.append(Result(name, verdict, reason or ""))
        return self.results[-1]

    def _chatter(self, line: str) -> Item | None:
        self.chatter.append(line.strip()[:CHATTER_LENGTH])
        if len(self.chatter) > 2 * CHATTER_KEPT:
            del self.chatter[CHATTER_KEPT]
        return None

    def _damaged(self, how: str) -> Note:
        self.damage = self.damage or how
        return Note(f"# damaged: {how}", "damaged", how)
