"""The kernel's `# window:` lines: what it saw of the trace before and after one sleep."""

import re
from dataclasses import dataclass, replace

from ptwake_host.log import ranges
from ptwake_host.log.ktap import cpu_numbers, fields

MAX_SPANS = 100_000
_SPANS = re.compile(r"([^*]+)(?:\*(\d{1,5})/(\w+))?")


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


def parse(text: str) -> list[Window]:
    """Read what follows `# window: `, or raise ValueError. With `cpus=` it is one for each CPU."""
    values = fields(text)
    flag, resets = {"0": False, "1": True}, values.get("resets", "0")
    try:
        whole = Window(
            test=values["test"], cpu=int(values["cpu"], 0) if "cpu" in values else None,
            wake=int(values["wake"], 0), slept=flag[values.get("slept", "1")],
            control=flag[values.get("control", "0")],
            from_resets=int(values.get("from_resets", resets), 0), resets=int(resets, 0),
            from_tsc=int(values["from"], 0), to_tsc=int(values["to"], 0),
            buffer=_ranges(values["buffer"]),
            stray=_ranges(values["stray"].removesuffix(",more")),
            more_stray=values["stray"].endswith(",more"), traced=flag[values["traced"]])
        return _share(whole, cpu_numbers(values["cpus"])) if "cpus" in values else [whole]
    except (KeyError, ValueError):
        raise ValueError(f"cannot read the kernel's window {text!r}") from None


def _share(whole: Window, cpus: list[int]) -> list[Window]:
    if not cpus or len(whole.buffer) % len(cpus):
        raise ValueError("the regions do not fall into equal shares")
    share = len(whole.buffer) // len(cpus)
    return [replace(whole, cpu=cpu, buffer=whole.buffer[at * share:(at + 1) * share])
            for at, cpu in enumerate(cpus)]


def _ranges(text: str) -> tuple[range, ...]:
    """A run of equal spans is `START+SIZE*COUNT/STRIDE`."""
    spans: list[range] = []
    for part in [] if text == "none" else text.split(","):
        words = _SPANS.fullmatch(part)
        if words is None or len(spans) > MAX_SPANS:
            raise ValueError(part)
        first, count, stride = ranges.parse(words[1]), int(words[2] or 1), int(words[3] or "0", 0)
        spans += [range(first.start + n * stride, first.stop + n * stride) for n in range(count)]
    return tuple(spans)
