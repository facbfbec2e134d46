"""What a run tells a person, on standard error: progress, then the outcome in plain words."""

import sys
import textwrap
from collections import Counter

from .ktap import Item, Note, Result, Verdict
from .status import Status
from .transcript import Transcript

WIDTH = 100
MEANING = {
    Status.PASSED: "PASS. Every test that ran held.",
    Status.FAILED: "FAIL. A test saw the CPU or the driver do wrong.",
    Status.USAGE: "BAD OPTION. The kernel refused its options, and tested nothing.",
    Status.ERROR: "ERROR. The run could not reach a verdict; do not take it for a pass.",
    Status.SKIPPED: "SKIPPED. This machine lacks something that the tests need, so the question "
                    "is still open.",
}
EMULATION = ("This was emulation in QEMU, so it says nothing about any real machine. To test one, "
             "boot it from a USB stick that holds the same image.")


def say(text: str) -> None:
    print(f"ptwake: {text}", file=sys.stderr, flush=True)


def progress(item: Item, transcript: Transcript) -> None:
    """Tell of an item of the log, unless the reader is already watching the log itself."""
    if sys.stdout.isatty():
        return
    if isinstance(item, Result):
        say(f"[{len(transcript.results)}/{transcript.log.plan}] {item.name}: {item.verdict.value}")
    elif isinstance(item, Note) and item.key == "estimate":
        say(item.value)


def conclude(transcript: Transcript, status: Status, seconds: float) -> None:
    counts = Counter(result.verdict for result in transcript.results)
    tally = ", ".join(f"{counts[verdict]} {verdict.value}" for verdict in Verdict
                      if counts[verdict])
    sections = [
        [_wrap(sentence) for sentence in transcript.log.summary],
        # Not wrapped, so that a reason reads the same here as in the log.
        [f"{result.verdict.value} {result.name}: {result.reason}"
         for result in transcript.results if result.verdict is not Verdict.PASS],
        [f"Verdict: {MEANING[status]}",
         f"Results: {tally}, in {seconds:.0f} s; exit status {status.value}.", _wrap(EMULATION)],
    ]
    for lines in filter(None, sections):
        print("", *lines, sep="\n", file=sys.stderr)


def _wrap(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)
