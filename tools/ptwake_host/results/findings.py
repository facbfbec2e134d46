"""Findings: what firmware or the board did that is worth knowing, and is no failure."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ptwake_host.log import ranges, released
from ptwake_host.log.ktap import cpu_numbers, number

# Worst first, as in kernel/log/finding.h. The host adds the errata that a test tolerated.
KINDS = ("lock", "smrr", "memory", "microcode", "cpuid", "mtrr", "power", "msr", "devices",
         "memory-map", "clock", "machine-check", "trace-registers", "wake", "slow", "acpi", "other",
         "erratum")
MAX_FINDINGS = 200
MAX_CHANGES = 256
OTHER_FINDINGS = "findings of yet other kinds"

# Ranges, values and counts vary from sleep to sleep. A hex number alone may name a register.
_VARYING = re.compile(r"0x[0-9a-f]+[-+]0x[0-9a-f]+|(?<==)0x[0-9a-f]+|-?\b\d+\b")
# So does the length of a list of ranges, each with its zone.
_MORE_OF_THE_SAME = re.compile(r"(N \([^()]*\))(?:, \1)*(?: and N more pages)?")


class Change(NamedTuple):
    """Memory that changed: its type in firmware's memory map, and its first bytes in hex."""

    addresses: range
    type: str
    bytes: str
    text: str  # the sentence that told of it


@dataclass
class Finding:
    """All sightings of one kind and subject. The text, place and values are the first one's."""

    kind: str
    subject: str  # "" if the log gives only a sentence
    text: str
    test: str = ""
    cycle: int | None = None
    before: int | None = None
    after: int | None = None
    count: int = 0
    cpus: set[int] = field(default_factory=set)
    changed_bits: int = 0
    amount: int = 0  # the largest
    changes: list[Change] = field(default_factory=list)
    unlisted_pages: int = 0  # that changed too, at addresses that are not known

    @property
    def severity(self) -> int:
        """0 is the worst."""
        return KINDS.index(self.kind if self.kind in KINDS else "other")

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.subject or self.shape

    @property
    def shape(self) -> str:
        """The text without what varies."""
        return _MORE_OF_THE_SAME.sub(r"\1", _VARYING.sub("N", self.text))


class FindingCollector:
    """Pairs each `# finding:` sentence with the `# found:` words that follow it."""

    def __init__(self) -> None:
        self._findings: dict[tuple[str, str], Finding] = {}
        self._sentence = ""

    def add_sentence(self, text: str, test: str) -> None:
        self.flush(test)
        self._sentence = text

    def flush(self, test: str) -> None:
        """Take a sentence that no words have followed, as in a log of 0.1.0."""
        if self._sentence:
            self.add_words({**released.finding_words(self._sentence), "test": test})

    def add_words(self, words: dict[str, str]) -> None:
        kind, subject = words.get("kind", "other"), words.get("subject", "")
        new = Finding(kind, subject, self._sentence or f"{kind}: {subject}", words.get("test", ""))
        self._sentence = ""
        if len(self._findings) >= MAX_FINDINGS and new.key not in self._findings:
            # The worst are never crowded out by the others.
            least = max(self._findings.values(), key=lambda finding: finding.severity)
            if least.severity <= new.severity or len(self._findings) >= 2 * MAX_FINDINGS:
                new, words = Finding("other", "", OTHER_FINDINGS), {}
        finding = self._findings.setdefault(new.key, new)
        finding.count += 1
        with suppress(KeyError, ValueError):
            _add_data(finding, words, new.text)

    def add_repeats(self, words: dict[str, str]) -> None:
        """Count the sightings that the kernel did not log one by one."""
        self._findings[words["kind"], words["subject"]].count += number(words["count"])

    def finish(self) -> list[Finding]:
        return list(self._findings.values())


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.severity)


def _add_data(finding: Finding, words: dict[str, str], text: str) -> None:
    if finding.count == 1 and "cycle" in words:
        finding.cycle = number(words["cycle"])
    if "before" in words:
        before, after = number(words["before"]), number(words["after"])
        finding.changed_bits |= before ^ after
        if finding.before is None:
            finding.before, finding.after = before, after
    if finding.kind == "memory" and "amount" in words:
        # Its range only bounds those pages, and would hide any new change that came among them.
        words = {"unlisted": words["amount"]}
    finding.amount = max(finding.amount, number(words.get("amount", "0")))
    unlisted = number(words.get("unlisted", "0"))
    for span in map(ranges.parse, words["range"].split(",") if "range" in words else []):
        if any(known.addresses.start <= span.start and span.stop <= known.addresses.stop
               for known in finding.changes):
            continue
        if len(finding.changes) < MAX_CHANGES:
            finding.changes.append(
                Change(span, words.get("type", ""), words.get("bytes", ""), text))
        else:
            unlisted += ranges.pages([span])
    finding.unlisted_pages = max(finding.unlisted_pages, unlisted)
    if "cpus" in words:
        finding.cpus.update(cpu_numbers(words["cpus"]))
