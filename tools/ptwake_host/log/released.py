"""Brings the lines of release 0.1.0 up to date. No other module reads the kernel's English."""

import re
from collections.abc import Iterator

from ptwake_host.log.ktap import TEST_NAME, Note, fields

_STEP = re.compile(rf"({TEST_NAME}): ")
_COUNTS = {word: re.compile(rf" (\d{{1,9}}) {english}") for word, english in (
    ("passed", "passed"), ("failed", "failed"), ("errors", "could not judge"),
    ("skipped", "skipped"), ("traces", r"traces? \w+ not yet"), ("traces_left_out", "left out"))}
_HEX = "0x[0-9a-f]{1,16}"
_MSR_FINDING = re.compile(rf"\(MSR ({_HEX})\) after wake: ({_HEX}) at boot, now ({_HEX})")
_MSR_KINDS = {0x3a: "lock", 0x8b: "microcode", 0x1a0: "msr",
              **dict.fromkeys([*range(0x200, 0x270), 0x2ff], "mtrr")}
# A part of each other sentence that has a kind of its own.
_FINDING_KINDS = {"changed memory": "memory", "memory changed": "memory", "early wake": "wake",
                  "late wake": "wake", " machine check ": "machine-check", "ACPI: ": "acpi",
                  "AML ran": "acpi", "PT registers": "trace-registers",
                  "left a trace running": "trace-registers", "trace MSRs": "trace-registers"}


class Upgrader:
    """One object serves one run. A line that has today's words passes through unchanged."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._test = ""
        self._resets_in_cycle = 0
        self._cycle_ended = False
        self._state_changed = False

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
        elif key == "window" and "test" not in self._keys:
            value, self._cycle_ended = self._window_words(fields(value)) + value, True
        elif key == "platform" and (kind := re.match("silicon|emulation", value)):
            yield Note("", "ptwake", f"platform={kind[0]}")
        elif key == "erratum" and ": tolerated " in value:
            value = f'tolerated="{value.partition(": tolerated ")[2]}"'
        elif key == "cpus" and (online := re.match(r"\d+ of (\d+) online", value)):
            yield Note("", "cpus", f"count={online[1]}")
        elif key == "boot" and (free := re.search(r" (\d{1,9}) MiB free", value)):
            yield Note("", "ram", f"bytes={int(free[1]) << 20}")
        elif key == "finding":
            self._state_changed |= "firmware" in value
        elif key == "summary" and self._state_changed:
            value = value.replace("came back whole", "came back")
        elif key == "verdict" and "counts" not in self._keys:
            yield from _counts(value)
        yield note if value is note.value else Note(line, key, value)

    def _window_words(self, words: dict[str, str]) -> str:
        control = "control=1 " * words.get("test", "").startswith("suspend.control-")
        if not re.fullmatch("[0-9]{1,9}", words.get("resets", "")):
            return control
        return f"{control}from_resets={int(words['resets']) - self._resets_in_cycle} "


def finding_words(text: str) -> dict[str, str]:
    """What a `# found:` line would say of this sentence."""
    words = {"kind": next((kind for part, kind in _FINDING_KINDS.items() if part in text), "other")}
    if cpu := re.search(r"\bcpu[ =](\d{1,4})", text):
        words["cpus"] = cpu[1]
    if msr := _MSR_FINDING.search(text):
        words.update(kind=_MSR_KINDS.get(int(msr[1], 0), "msr"), subject=f"msr:{msr[1]}",
                     before=msr[2], after=msr[3])
    elif words["kind"] == "wake":
        words["subject"] = text.partition(" ")[0]
    elif words["kind"] == "memory" and (spans := re.findall(rf"({_HEX})-({_HEX})", text)):
        more = re.search(r"and (\d{1,9}) more pages", text)
        words.update(unlisted=more[1] if more else "0", range=",".join(
            f"{first}+{int(last, 0) - int(first, 0) + 1}" for first, last in spans))
    return words


def examined(kind: str, subject: str, options: str) -> bool:
    """Whether a run of 0.1.0 with these options would have reported such a finding."""
    disabled = fields(options).get("disable", "").split(",")
    if subject in (f"msr:{msr:#x}" for msr in _MSR_KINDS):
        return "msr-audit" not in disabled
    if subject in ("ec", "ec-events", "hpet", "prefers-idle", "watchdog"):
        return True
    return kind in _FINDING_KINDS.values() and (kind != "machine-check" or "mca" not in disabled)


def _counts(text: str) -> Iterator[Note]:
    verdict = "PASS" if ", or a pass if the whole log" in text else text.partition(" ")[0]
    words = [f"{word}={found[1]}" for word, pattern in _COUNTS.items()
             if (found := pattern.search(text))]
    if words or text.endswith("; the counts were lost with the hibernation image"):
        yield Note("", "counts", f"verdict={verdict} {' '.join(words) or 'lost=1'}")
