"""Joins the lines that a terminal wrapped, as in a log that was copied from its window."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise

from ptwake_host.log.ktap import KERNEL_TEXT

SAMPLE_LINES = 400
LEAST_WIDTH = 60


def unwrap(lines: Iterator[str]) -> Iterator[str]:
    sample: list[str] = []
    try:
        for line in lines:
            if KERNEL_TEXT.search(line):
                sample.append(line)
                break
            yield line
        sample.extend(islice(lines, SAMPLE_LINES))
    except Exception:
        yield from sample  # What was read before a file broke off still counts.
        raise
    width = _width(sample)
    yield from _join(chain(sample, lines), width) if width else chain(sample, lines)


def _width(sample: list[str]) -> int:
    """0, unless lines of several kinds all stop at the greatest length and go on below."""
    starts = {line: found.start() for line in sample if (found := KERNEL_TEXT.search(line))}
    width = max(map(len, starts), default=0)
    kinds = {line[starts[line]:][:len("# abc")] for line, following in pairwise(sample)
             if len(line) == width and line in starts and following not in starts}
    return width if len(kinds) > 1 and width >= LEAST_WIDTH else 0


def _join(lines: Iterator[str], width: int) -> Iterator[str]:
    pieces: list[str] = []
    for line in lines:
        # A piece that ended in a space has lost it.
        if pieces and (len(pieces[-1]) not in (width - 1, width) or KERNEL_TEXT.search(line)):
            yield "".join(piece.ljust(width) for piece in pieces).rstrip()
            pieces = []
        pieces.append(line)
    yield "".join(piece.ljust(width) for piece in pieces).rstrip()
