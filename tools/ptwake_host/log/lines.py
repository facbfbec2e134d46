"""From the bytes of a serial port, or of a capture of one, to lines of plain text."""

import re

MAX_LINE_BYTES = 1 << 16
READ_SIZE = 1 << 16

# Terminal control sequences, then the characters that are no text.
_NOISE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\n]{0,256}\a|[()][0-B]|c)"
                    r"|[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class LineSplitter:
    """Either of CR and LF ends a line. Empty lines are dropped."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[str]:
        whole, _, rest = (self._partial + data).replace(b"\r", b"\n").rpartition(b"\n")
        self._partial = rest[-MAX_LINE_BYTES:]
        text = _NOISE.sub("", whole.decode(errors="ignore"))
        text = text.replace("\N{NO-BREAK SPACE}", " ")  # As in a log copied from a web console.
        return [line for line in map(str.rstrip, text.split("\n")) if line]


def printable(text: str) -> str:
    """For text that does not come from a log, such as a file's name."""
    return "".join(character if character.isprintable() else "?" for character in text)
