"""Collects what the log says during one test."""

import re
from collections import Counter, deque
from itertools import product

from ptwake_host.log import ranges, window
from ptwake_host.log.ktap import Note, fields
from ptwake_host.results.digest import Area, Details, Dump, Timing

FIRST_LINES = 60
LAST_LINES = 100
LINE_LENGTH = 600
MAX_DUMPS = 24
MAX_DUMP_BYTES = 1024
MAX_AREAS = 512
MAX_FAILED_CYCLES = 50
# Of timings, CPUs and the like: far above any real log's, and a bound for a damaged one's.
MAX_KINDS = 256

REGISTERS = ("ctl", "status", "base", "mask_ptrs")
MOMENTS = ("sleep", "reset", "wake", "restart")
STRAY, BUFFER = "stray", "buffer"

_DUMP_ROW = re.compile(r"#  +([0-9a-f]{8,16}):((?: [0-9a-f]{2}){1,16})")
_TIMING = re.compile(r"n=\d+ (phase|callback)=(\S+) us=(\d{1,19})(?: waits=(\d{1,19}))?(?: |$)")
_SPAN = re.compile(r"(0x[0-9a-f]{1,16})-(0x[0-9a-f]{1,16})")


def number(text: str) -> int:
    """Read a decimal or hexadecimal number of the kernel's, or raise ValueError."""
    value = int(text, 0)
    if not 0 <= value < 1 << 64:
        raise ValueError(text)
    return value


class DetailCollector:
    def __init__(self) -> None:
        self._details = Details()
        self._lines = 0
        self._last_lines: deque[str] = deque(maxlen=LAST_LINES)
        self._title = ""
        self._scanned: dict[tuple[str, range], None] = {}
        # By CPU, and parsed only at the end, as a soak replaces them at every cycle.
        self._windows: dict[str, str] = {}
        self._registers: dict[tuple[str, str], dict[str, str]] = {}
        self._failed = False

    def keep_line(self, note: Note) -> None:
        self._lines += 1
        kept = self._details.log if self._lines <= FIRST_LINES else self._last_lines
        kept.append(note.line[:LINE_LENGTH])

    def add_text(self, note: Note) -> None:
        """A hex dump is a line that ends in a colon, then rows of bytes."""
        row = _DUMP_ROW.fullmatch(note.line)
        if row is None:
            self._title = note.line[2:-1][:LINE_LENGTH] if note.line.endswith(":") else ""
            return
        dumps, address = self._details.dumps, int(row[1], 16)
        if self._title and len(dumps) < MAX_DUMPS:
            dumps.append(Dump(self._title, address, bytearray()))
        self._title = ""
        if dumps and address - dumps[-1].address == len(dumps[-1].data) < MAX_DUMP_BYTES:
            dumps[-1].data += bytes.fromhex(row[2])

    def add_summary(self, note: Note) -> None:
        self._details.summary = note.value

    def add_registers(self, note: Note) -> None:
        values = fields(note.value)
        if not self._failed and len(self._registers) < MAX_KINDS * len(MOMENTS):
            cpu = values.get("cpu", "")
            self._registers[cpu, values["at"]] = values
            if values["at"] == "sleep":  # This cycle's trace may never start again.
                self._registers.pop((cpu, "restart"), None)

    def add_window(self, note: Note) -> None:
        if not self._failed and len(self._windows) < MAX_KINDS:
            self._windows[fields(note.value).get("cpu", "")] = note.value

    def add_scanned(self, note: Note) -> None:
        zone, _, spans = note.value.partition(": ")
        for first, last in _SPAN.findall(spans):
            if len(self._scanned) < MAX_AREAS:
                self._scanned[zone, range(number(first), number(last) + 1)] = None

    def add_timing(self, note: Note) -> None:
        """Most lines of a soak are these, so they are read by one pattern."""
        parts = _TIMING.match(note.value)
        if parts is None:
            return
        kind, name, microseconds, waits = parts.groups("0")
        timings = self._details.timings
        if (kind, name) not in timings and len(timings) < MAX_KINDS:
            timings[kind, name] = Timing(kind, name)
        timing = timings[kind, name]
        timing.microseconds.add(int(microseconds))
        timing.waits += int(waits)

    def add_cycle(self, values: dict[str, str]) -> None:
        cycles, cycle, verdict = self._details.cycles, number(values["n"]), values["verdict"]
        _count(cycles.verdicts, verdict)
        _count(cycles.wakes, values.get("wake", "unknown"))
        if verdict != "pass":
            self._failed = True
            if len(cycles.failed) < MAX_FAILED_CYCLES:
                cycles.failed.append(values)
        cycles.suspend_us.add_cycle(cycle, number(values["suspend_us"]))
        cycles.resume_us.add_cycle(cycle, number(values["resume_us"]))

    def finish(self) -> Details:
        details = self._details
        if left_out := self._lines - len(details.log) - len(self._last_lines):
            details.log.append(f"[{left_out:,} lines left out]")
        details.log += self._last_lines
        for cpu, moment in product(dict.fromkeys(cpu for cpu, _ in self._registers), MOMENTS):
            if readable := _read_registers(self._registers.get((cpu, moment), {})):
                details.registers.setdefault(cpu, {})[moment] = readable
        areas = [*self._scanned, *(area for text in self._windows.values()
                                   for area in _window_areas(text))]
        details.areas = [Area(*area) for area in dict.fromkeys(areas) if ranges.size(area[1]) > 0]
        return details


def _count(counter: Counter[str], word: str) -> None:
    if word in counter or len(counter) < MAX_KINDS:
        counter[word] += 1


def _read_registers(values: dict[str, str]) -> dict[str, int]:
    try:
        return {name: number(values[name]) for name in REGISTERS}
    except (KeyError, ValueError):
        return {}


def _window_areas(text: str) -> list[tuple[str, range]]:
    try:
        seen = window.parse(text)
    except ValueError:
        return []
    return [*((BUFFER, part) for part in seen.buffer), *((STRAY, part) for part in seen.stray)]
