"""The traces in a log, put together from their `# trace:` lines. See docs/reference/formats.md."""

import base64
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ptwake_host.log.ktap import Note, fields

_LINE = re.compile(r"id=(\d{1,9}) (.*)")
_TEST_NAME = re.compile(r"[a-z0-9.-]{1,100}")
FILE_NAME = re.compile(r"trace-\d{4,9}-[a-z0-9.-]+-cpu\d+\.pt")


@dataclass(frozen=True)
class Trace:
    id: int
    test: str
    cpu: int
    data: bytes
    # How to decode it, in the words of ptdecode's flags.
    model: str
    tolerate_errata: bool
    build: int  # of the kernel that ran
    filters: tuple[str, ...]
    waypoints: str
    # Its shape, and what must be found in it.
    mid_stream: bool
    cut_short: bool
    sleep_at: int | None
    least_instructions: int
    path: str  # a hex digit for each waypoint that ran

    @property
    def file_name(self) -> str:
        return f"trace-{self.id:04}-{self.test}-cpu{self.cpu}.pt"

    def __str__(self) -> str:
        return f"trace {self.id} ({self.test}, CPU {self.cpu})"


class Collector:
    """Give it each note of a log. Only traces that arrived whole are in `traces`."""

    def __init__(self) -> None:
        self.traces: list[Trace] = []
        self.left_out = 0  # by the kernel, because of traces_kib
        self._problems: list[str] = []
        self._id = 0
        self._lines: list[str] = []
        self._claimed = 0

    def observe(self, note: Note) -> None:
        if note.key == "counts":
            counts = (note.words.get(key, "0")[:9] for key in ("traces", "traces_left_out"))
            self._claimed, self.left_out = (int(each) if each.isdecimal() else 0 for each in counts)
        elif note.key == "trace" and (line := _LINE.fullmatch(note.value)):
            self._take(int(line[1]), line[2])
        elif note.key == "trace":
            self._problems.append(f"a trace line after trace {self._id} is damaged")

    def problems(self) -> list[str]:
        """What is damaged or missing, if the log ends here."""
        return self._problems + self._lost_before(max(self._claimed, self._id) + 1)

    def _take(self, number: int, text: str) -> None:
        if number != self._id or not self._lines:
            self._problems += self._lost_before(number)
            self._id, self._lines = number, []
        if not text.startswith("crc="):
            self._lines.append(text)
            return
        try:
            self.traces.append(_assemble(number, self._lines, text))
        except ValueError as error:
            self._problems.append(f"trace {number} is damaged: {error}")
        self._lines = []

    def _lost_before(self, number: int) -> list[str]:
        lost = [f"trace {self._id} has no end"] if self._lines else []
        if number > self._id + 1:
            lost.append(f"trace {self._id + 1} is missing")
        return lost


def save(traces: Iterable[Trace], folder: Path) -> None:
    for trace in traces:
        (folder / trace.file_name).write_bytes(trace.data)


def _assemble(number: int, lines: Sequence[str], last_line: str) -> Trace:
    if not lines or last_line != f"crc=0x{zlib.crc32(''.join(lines).encode()):08x}":
        raise ValueError("its checksum is wrong")
    header = fields(lines[0])

    def joined(prefix: str) -> str:
        return "".join(line.removeprefix(prefix) for line in lines if line.startswith(prefix))

    try:
        trace = Trace(
            id=number, test=header["test"], cpu=int(header["cpu"]),
            data=base64.b64decode(joined("data="), validate=True),
            model=header["model"], tolerate_errata=header["errata"] != "none",
            build=int(header["kernel"], 0),
            filters=tuple(header["filters"].split(",")) if "filters" in header else (),
            waypoints=header.get("waypoints", ""),
            mid_stream=header["start"] == "mid-stream", cut_short=header["end"] == "cut",
            sleep_at=int(header["sleep"]) if "sleep" in header else None,
            least_instructions=int(header["least"]), path=joined("path="))
        size = int(header["size"])
    except KeyError as error:
        raise ValueError(f"its first line lacks {error.args[0]}=") from None
    if len(trace.data) != size:
        raise ValueError(f"it has {len(trace.data)} of {size} bytes")
    if not _TEST_NAME.fullmatch(trace.test):  # It goes into a file name.
        raise ValueError(f"{trace.test!r} is no test's name")
    return trace
