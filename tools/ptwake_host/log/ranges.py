"""Ranges of physical addresses, held as Python ranges."""

from collections.abc import Iterable, Sequence

PAGE_SIZE = 4096


def overlap(first: range, second: range) -> bool:
    return max(first.start, second.start) < min(first.stop, second.stop)


def outside(whole: range, holes: Iterable[range]) -> list[range]:
    """The parts of `whole` that lie in none of `holes`."""
    parts = [whole]
    for hole in filter(None, holes):
        parts = [piece for part in parts
                 for piece in (range(part.start, min(part.stop, hole.start)),
                               range(max(part.start, hole.stop), part.stop)) if piece]
    return [part for part in parts if part]


def merge(parts: Iterable[range]) -> list[range]:
    """The same addresses, in order and in as few ranges as can be."""
    merged: list[range] = []
    for part in sorted(filter(None, parts), key=lambda part: part.start):
        if merged and part.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, part.stop))
        else:
            merged.append(part)
    return merged


def subtract(parts: Iterable[range], holes: Sequence[range]) -> list[range]:
    return [piece for part in merge(parts)
            for piece in outside(part, (hole for hole in holes if overlap(hole, part)))]


def pages(parts: Iterable[range]) -> int:
    """How many pages `parts` touch."""
    return sum(map(size, merge(map(whole_pages, parts)))) // PAGE_SIZE


def whole_pages(part: range) -> range:
    """`part`, widened to page boundaries."""
    return range(part.start - part.start % PAGE_SIZE, part.stop + -part.stop % PAGE_SIZE)


def parse(text: str) -> range:
    """Read `0xSTART+0xSIZE`, or raise ValueError."""
    start, size = (int(number, 0) for number in text.split("+"))
    return range(start, start + size)


def show(part: range) -> str:
    return f"{part.start:#x}+{size(part):#x}"


def size(part: range) -> int:
    """Unlike len(), this holds for any 64-bit range."""
    return part.stop - part.start
