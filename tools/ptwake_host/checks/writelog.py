"""The emulator's log of where the trace wrote. docs/reference/emulator.md has the format."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from ptwake_host.log.ktap import fields

VERSION = "1"


class Moment(NamedTuple):
    """A point in a run. The TSC may restart at a wake or a reboot, so their counts come first."""

    wakes: int
    reboots: int
    tsc: int


class Write(NamedTuple):
    cpu: int
    enabled: Moment
    addresses: range


class WriteLog:
    """Reads no further than it is asked to, and forgets the wakes that it has been asked past.

    Every method raises ValueError if it meets a line that makes no sense.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        self._wakes = self._reboots = 0
        self._rebooting = False
        # Each CPU's last enable: None if firmware made it.
        self._enables: dict[int, Moment | None] = {}
        self._writes: deque[Write] = deque()
        _, header = next(self._lines, (0, ""))
        if header.split()[:1] != ["ptemu-log"] or fields(header).get("version") != VERSION:
            raise ValueError("the emulator's log does not start with "
                             f"`ptemu-log version={VERSION}`")

    def between(self, first: Moment, last: Moment) -> list[Write]:
        """The writes of the traces that the guest enabled from `first` to `last`."""
        while self._wakes <= last.wakes and self._read_line():
            pass
        # One wake more is kept, as a window with no sleep may be printed ahead of one with.
        while self._writes and self._writes[0].enabled.wakes < first.wakes - 1:
            self._writes.popleft()
        return [write for write in self._writes if first <= write.enabled <= last]

    def count_wakes(self) -> int:
        """Read to the end."""
        while self._read_line():
            self._writes.clear()
        return self._wakes

    def _read_line(self) -> bool:
        number, line = next(self._lines, (0, ""))
        try:
            if line:
                self._apply(line)
        except (KeyError, ValueError):
            raise ValueError(f"line {number} of the emulator's log makes no sense: "
                             f"{line.strip()!r}") from None
        return bool(line)

    def _apply(self, line: str) -> None:
        if not line.endswith("\n"):
            raise ValueError("cut short")
        word = line.split()[0]
        if word == "wake":
            self._wakes += 1
            self._rebooting = False
        elif word == "reset":
            # Firmware may reset the machine again on its way up.
            self._reboots += not self._rebooting
            self._rebooting = True
        elif word == "enable":
            self._enable(fields(line))
        elif word == "write":
            self._write(fields(line))

    def _enable(self, values: dict[str, str]) -> None:
        by_guest = values.get("by") != "firmware"
        moment = Moment(self._wakes, self._reboots, int(values["tsc"], 0))
        self._enables[int(values["cpu"], 0)] = moment if by_guest else None
        if by_guest:
            self._rebooting = False

    def _write(self, values: dict[str, str]) -> None:
        cpu, start, size = (int(values[key], 0) for key in ("cpu", "start", "size"))
        if enabled := self._enables[cpu]:
            # A trace that stayed on through a sleep counts as enabled at the wake.
            if enabled.wakes < self._wakes:
                enabled = Moment(self._wakes, self._reboots, 0)
            self._writes.append(Write(cpu, enabled, range(start, start + size)))
