"""The emulator's log of where the trace wrote. docs/emulator.md has the format."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

VERSION = "1"


class Moment(NamedTuple):
    """A point in a run. The TSC may restart at a wake, so the wakes so far come first."""

    wakes: int
    tsc: int


class Write(NamedTuple):
    enabled: Moment
    addresses: range


@dataclass
class WriteLog:
    wakes: int = 0
    # The writes of traces that the guest enabled, by the number of wakes before them.
    writes: dict[int, list[Write]] = field(default_factory=lambda: defaultdict(list))

    def between(self, first: Moment, last: Moment) -> list[Write]:
        """The writes of the traces that were enabled from `first` to `last`."""
        return [write for wakes in range(first.wakes, last.wakes + 1)
                for write in self.writes.get(wakes, []) if first <= write.enabled <= last]


def fields(text: str) -> dict[str, str]:
    """The `key=value` words of a line."""
    return {key: value for key, _, value in (word.partition("=") for word in text.split())}


def parse(lines: Iterable[str]) -> WriteLog:
    """Read a whole log, or raise ValueError with the line at fault."""
    records = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    _, header = next(records, (0, ""))
    if header.split()[:1] != ["ptemu-log"] or fields(header).get("version") != VERSION:
        raise ValueError(f"it does not start with `ptemu-log version={VERSION}`")
    log = WriteLog()
    enables: dict[int, Moment | None] = {}
    for number, line in records:
        try:
            _apply(line, log, enables)
        except (KeyError, ValueError):
            raise ValueError(f"line {number} makes no sense: {line.strip()!r}") from None
    return log


def _apply(line: str, log: WriteLog, enables: dict[int, Moment | None]) -> None:
    """Add one record. `enables` has each CPU's last enable: None if firmware made it."""
    word, values = line.split()[0], fields(line)
    if not line.endswith("\n"):
        raise ValueError("cut short")
    if word == "wake":
        log.wakes += 1
    elif word == "enable":
        moment = Moment(log.wakes, int(values["tsc"], 0))
        enables[int(values["cpu"], 0)] = None if values.get("by") == "firmware" else moment
    elif word == "write":
        start, size = int(values["start"], 0), int(values["size"], 0)
        if enabled := enables[int(values["cpu"], 0)]:
            # A trace that stayed on through a sleep counts as enabled at the wake.
            enabled = max(enabled, Moment(log.wakes, 0))
            log.writes[log.wakes].append(Write(enabled, range(start, start + size)))
