"""The kernel's `# window:` lines: what it saw of the trace before and after one sleep."""

from dataclasses import dataclass

from ptwake_host.log import ranges
from ptwake_host.log.ktap import fields


@dataclass(frozen=True)
class Window:
    test: str
    cpu: int | None  # None stands for all
    wake: int
    slept: bool
    control: bool  # the test runs the unfixed driver, and passes by catching its stray writes
    from_resets: int
    resets: int
    from_tsc: int
    to_tsc: int
    buffer: tuple[range, ...]
    stray: tuple[range, ...]
    more_stray: bool
    traced: bool

    def __str__(self) -> str:
        cpu = "" if self.cpu is None else f", CPU {self.cpu}"
        return f"{self.test}{cpu}, {'' if self.slept else 'after '}wake {self.wake}"


def parse(text: str) -> Window:
    """Read what follows `# window: `, or raise ValueError."""
    values = fields(text)
    flag, resets = {"0": False, "1": True}, values.get("resets", "0")
    try:
        return Window(
            test=values["test"], cpu=int(values["cpu"], 0) if "cpu" in values else None,
            wake=int(values["wake"], 0), slept=flag[values.get("slept", "1")],
            control=flag[values.get("control", "0")],
            from_resets=int(values.get("from_resets", resets), 0), resets=int(resets, 0),
            from_tsc=int(values["from"], 0), to_tsc=int(values["to"], 0),
            buffer=_ranges(values["buffer"]),
            stray=_ranges(values["stray"].removesuffix(",more")),
            more_stray=values["stray"].endswith(",more"), traced=flag[values["traced"]])
    except (KeyError, ValueError):
        raise ValueError(f"cannot read the kernel's window {text!r}") from None


def _ranges(text: str) -> tuple[range, ...]:
    return () if text == "none" else tuple(map(ranges.parse, text.split(",")))
