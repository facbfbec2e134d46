"""Collects what the log says during one test."""

import re
from collections import Counter, deque
from contextlib import suppress
from itertools import product

from ptwake_host.log import ranges, window
from ptwake_host.log.ktap import Note, number
from ptwake_host.results.digest import Area, Details, Dump, Timing

FIRST_LINES = 60
LAST_LINES = 100
LINE_LENGTH = 600
MAX_DUMPS = 24
MAX_DUMP_BYTES = 1024
MAX_AREAS = 512
MAX_FAILED_CYCLES = 50
# The most timings, CPUs or words of one kind. Only a damaged log comes near it.
MAX_KINDS = 256

REGISTERS = ("ctl", "status", "base", "mask_ptrs")
MOMENTS = ("sleep", "reset", "wake", "restart", "failure")
# With timings=summary, a `# cycle:` line leaves out those of these words that have not changed.
CARRIED = ("cpus", "asleep_s", "wake", "registers_changed", "verdict")
STRAY, BUFFER = "stray", "buffer"

_DUMP_ROW = re.compile(r"#  +([0-9a-f]{8,16}):((?: [0-9a-f]{2}){1,16})")
_TIMING = re.compile(r"n=\d+ (phase|callback)=(\S+) us=(\d{1,19})(?: waits=(\d{1,19}))?(?: |$)")
_SPAN = re.compile(r"(0x[0-9a-f]{1,16})-(0x[0-9a-f]{1,16})")


def scanned_spans(text: str) -> list[range]:
    """The spans of a `# scanned:` line."""
    return [range(number(first), number(last) + 1) for first, last in _SPAN.findall(text)]


class DetailCollector:
    def __init__(self) -> None:
        self.details = Details()
        self._lines = 0
        self._last_lines: deque[str] = deque(maxlen=LAST_LINES)
        self._title = ""
        self._areas: dict[tuple[str, range], None] = {}
        # By CPU, and parsed only at the end, as a soak replaces them at every cycle.
        self._windows: dict[str, str] = {}
        self._window: dict[str, str] = {}  # the words of the latest
        self._registers: dict[tuple[str, str], dict[str, str]] = {}
        self._carried: dict[str, str] = {}
        self._failed = False

    def keep_line(self, note: Note) -> None:
        self._lines += 1
        kept = self.details.log if self._lines <= FIRST_LINES else self._last_lines
        kept.append(note.line[:LINE_LENGTH])

    def add_text(self, note: Note) -> None:
        """A hex dump is a line that ends in a colon, then rows of bytes."""
        row = _DUMP_ROW.fullmatch(note.line)
        if row is None:
            self._title = note.line[2:-1][:LINE_LENGTH] if note.line.endswith(":") else ""
            return
        dumps, address = self.details.dumps, int(row[1], 16)
        if self._title and len(dumps) < MAX_DUMPS:
            dumps.append(Dump(self._title, address, bytearray()))
        self._title = ""
        if dumps and address - dumps[-1].address == len(dumps[-1].data) < MAX_DUMP_BYTES:
            dumps[-1].data += bytes.fromhex(row[2])

    def add_registers(self, note: Note) -> None:
        values = note.words
        is_wanted = not self._failed or values["at"] == "failure"
        if is_wanted and len(self._registers) < MAX_KINDS * len(MOMENTS):
            cpu = values.get("cpu", "")
            self._registers[cpu, values["at"]] = values
            if values["at"] == "sleep":  # This cycle's trace may never start again.
                self._registers.pop((cpu, "restart"), None)

    def add_window(self, note: Note, words: dict[str, str]) -> None:
        self._window = words
        self.details.has_window = True
        self.details.is_control |= words.get("control") == "1"
        if not self._failed and len(self._windows) < MAX_KINDS:
            self._windows[words.get("cpu", "")] = note.value

    def add_areas(self, role: str, spans: list[range]) -> None:
        for span in spans:
            # A stray write is the evidence, however many scanned areas came before it.
            if len(self._areas) < MAX_AREAS * (2 if role in (STRAY, BUFFER) else 1):
                self._areas[role, span] = None

    def add_memory(self, note: Note) -> None:
        words = note.words
        self.add_areas(words["role"], [ranges.parse(words["span"])])

    def add_failed(self, note: Note) -> None:
        if len(self.details.failed_cpus) < MAX_KINDS:
            self.details.failed_cpus[note.words["core"]] = note.words["cpus"]

    def add_timing(self, note: Note) -> None:
        """Most lines of a soak are these, so they are read by one pattern."""
        parts = _TIMING.match(note.value)
        if parts is None:
            return
        kind, name, microseconds, waits = parts.groups("0")
        timing = self._timing(kind, name)
        timing.microseconds.add(int(microseconds))
        timing.waits += int(waits)

    def add_timing_totals(self, note: Note) -> None:
        words = note.words
        count, *times = (number(words[key]) for key in ("count", "us", "least_us", "most_us"))
        if count:
            kind = next((key for key in ("phase", "firmware") if key in words), "callback")
            timing = self._timing(kind, words[kind])
            timing.microseconds.add_totals(count, *times)
            timing.waits += number(words.get("waits", "0"))

    def add_firmware_times(self, note: Note) -> None:
        """Firmware gives 0 for a time that it does not measure."""
        for way in ("suspend", "resume"):
            if microseconds := number(note.words[f"{way}_us"]):
                self._timing("firmware", way).microseconds.add(microseconds)

    def _timing(self, kind: str, name: str) -> Timing:
        timings = self.details.timings
        if (kind, name) not in timings and len(timings) < MAX_KINDS:
            timings[kind, name] = Timing(kind, name)
        return timings[kind, name]

    def add_cycle(self, values: dict[str, str]) -> None:
        values = {**self._carried, **values}
        self._carried = {key: values[key] for key in CARRIED if key in values}
        cycles, cycle, verdict = self.details.cycles, number(values["n"]), values["verdict"]
        _count(cycles.verdicts, verdict)
        _count(cycles.wakes, values.get("wake", "unknown"))
        if verdict != "pass":
            self._failed = True
            if len(cycles.failed) < MAX_FAILED_CYCLES:
                cycles.failed.append(values)
        elif self._window.get("traced") == "1" and self._window.get("slept") != "0":
            _count(cycles.survived, values["mode"])
        cycles.suspend_us.add_cycle(cycle, number(values["suspend_us"]))
        cycles.resume_us.add_cycle(cycle, number(values["resume_us"]))

    def finish(self) -> Details:
        details = self.details
        if left_out := self._lines - len(details.log) - len(self._last_lines):
            details.log.append(f"[{left_out:,} lines left out]")
        details.log += self._last_lines
        for cpu, moment in product(dict.fromkeys(cpu for cpu, _ in self._registers), MOMENTS):
            with suppress(KeyError, ValueError):
                values = {name: number(self._registers[cpu, moment][name]) for name in REGISTERS}
                details.registers.setdefault(cpu, {})[moment] = values
        areas = list(self._areas)
        for text in self._windows.values():
            with suppress(ValueError):
                for seen in window.parse(text):
                    areas += [*product([BUFFER], seen.buffer), *product([STRAY], seen.stray)]
        details.areas = [Area(*area) for area in dict.fromkeys(areas) if ranges.size(area[1]) > 0]
        return details


def _count(counter: Counter[str], word: str) -> None:
    if word in counter or len(counter) < MAX_KINDS:
        counter[word] += 1
