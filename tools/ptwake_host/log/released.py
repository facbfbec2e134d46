"""Brings the lines of release 0.1.0 up to date. No other module reads the kernel's English."""

import re
from collections.abc import Iterator

from ptwake_host.log.ktap import TEST_NAME, Note, fields

_STEP = re.compile(rf"({TEST_NAME}): ")
_COUNTS = {word: re.compile(rf" (\d{{1,9}}) {english}") for word, english in (
    ("passed", "passed"), ("failed", "failed"), ("errors", "could not judge"),
    ("skipped", "skipped"), ("traces", r"traces? \w+ not yet"), ("traces_left_out", "left out"))}


class Upgrader:
    """One object serves one run. A line that has today's words passes through unchanged."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._test = ""
        self._resets_in_cycle = 0
        self._cycle_ended = False

    def upgrade(self, note: Note) -> Iterator[Note]:
        """Give the notes that `note` implies, which have no line of their own, and then `note`."""
        line, key, value = note
        if key in ("test", "counts"):
            self._keys.add(key)
        elif key in ("step", "reset"):
            named = _STEP.match(value) if "test" not in self._keys else None
            if named and named[1] != self._test:
                self._test, self._resets_in_cycle = named[1], 0
                yield Note("", "test", f"name={self._test}")
            earlier = 0 if self._cycle_ended else self._resets_in_cycle
            self._resets_in_cycle, self._cycle_ended = earlier + note.announces_reset, False
        elif key == "window":
            value, self._cycle_ended = self._window_words(fields(value)) + value, True
        elif key == "platform" and (kind := re.match("silicon|emulation", value)):
            yield Note("", "ptwake", f"platform={kind[0]}")
        elif key == "erratum" and ": tolerated " in value:
            value = f'tolerated="{value.partition(": tolerated ")[2]}"'
        elif key == "verdict" and "counts" not in self._keys:
            yield from _counts(value)
        yield Note(line, key, value)

    def _window_words(self, words: dict[str, str]) -> str:
        control = "control=1 " * words.get("test", "").startswith("suspend.control-")
        if not re.fullmatch("[0-9]{1,9}", words.get("resets", "")):
            return control
        return f"{control}from_resets={int(words['resets']) - self._resets_in_cycle} "


def _counts(text: str) -> Iterator[Note]:
    verdict = "PASS" if ", or a pass if the whole log" in text else text.partition(" ")[0]
    words = [f"{word}={found[1]}" for word, pattern in _COUNTS.items()
             if (found := pattern.search(text))]
    if words or text.endswith("; the counts were lost with the hibernation image"):
        yield Note("", "counts", f"verdict={verdict} {' '.join(words) or 'lost=1'}")
