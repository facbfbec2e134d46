"""The kernel's `# window:` lines: what it saw of the trace round one sleep."""

from dataclasses import dataclass

from . import ranges
from .writelog import Moment, fields


@dataclass(frozen=True)
class Window:
    test: str
    wake: int
    slept: bool
    first: Moment
    last: Moment
    buffer: tuple[range, ...]
    stray: tuple[range, ...]
    more_stray: bool
    traced: bool

    def __str__(self) -> str:
        return f"{self.test}, {'' if self.slept else 'after '}wake {self.wake}"


def parse(text: str) -> Window:
    """Read what follows `# window: `, or raise ValueError."""
    values = fields(text)
    flag = {"0": False, "1": True}
    try:
        wake = int(values["wake"], 0)
        slept = flag[values.get("slept", "1")]
        return Window(
            test=values["test"], wake=wake, slept=slept,
            first=Moment(wake - 1 if slept else wake, int(values["from"], 0)),
            last=Moment(wake, int(values["to"], 0)),
            buffer=_ranges(values["buffer"]),
            stray=_ranges(values["stray"].removesuffix(",more")),
            more_stray=values["stray"].endswith(",more"),
            traced=flag[values["traced"]])
    except (KeyError, ValueError):
        raise ValueError(f"cannot read the kernel's window {text!r}") from None


def _ranges(text: str) -> tuple[range, ...]:
    return () if text == "none" else tuple(map(ranges.parse, text.split(",")))
