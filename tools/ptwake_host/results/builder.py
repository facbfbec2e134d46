"""Builds the digest of a run from its diagnostics and results."""

import re
from collections.abc import Callable
from contextlib import suppress

from ptwake_host.log.ktap import Log, Note, Result
from ptwake_host.log.traces import Trace
from ptwake_host.results.details import LINE_LENGTH, DetailCollector, number
from ptwake_host.results.digest import UNKNOWN, Finding, Run, Test, Wait
from ptwake_host.results.series import Spread
from ptwake_host.status import Status

HEADER_KEYS = ("label", "system", "board", "uuid", "firmware", "cpu", "microcode", "pt",
               "platform", "boot", "options", "seed")
# The loader's notes on the run itself: that it hung, or that its log lost lines.
REMARK_KEYS = ("hang", "hangs", "dropped")
# These lines belong to the run, and not to the test whose result comes next.
RUN_KEYS = ("ptwake", "counts", "verdict")
MAX_REMARKS = 100
MAX_SUMMARIES = 1000
MAX_FINDINGS = 200
MAX_WAITS = 2000
MAX_BENCHMARKS = 1000
OTHER_FINDINGS = "findings of yet other kinds"

# Ranges, values and counts vary from sleep to sleep. A hex number alone may name a register.
_VARYING = re.compile(r"0x[0-9a-f]+[-+]0x[0-9a-f]+|(?<==)0x[0-9a-f]+|-?\b\d+\b")
# So does the length of a list of ranges, each with its zone.
_MORE_OF_THE_SAME = re.compile(r"(N \([^()]*\))(?:, \1)*(?: and N more pages)?")


class DigestBuilder:
    """A diagnostic that cannot be read is left out, since no verdict depends on the digest."""

    def __init__(self) -> None:
        self._header: dict[str, str] = {}
        self._platform = UNKNOWN
        self._summary: list[str] = []
        self._tests: list[Test] = []
        self._findings: dict[str, Finding] = {}
        self._waits: dict[str, Wait] = {}
        self._benchmarks: list[dict[str, str]] = []
        self._remarks: list[str] = []
        self._resume_us = Spread()
        self._boot_log: list[str] | None = None
        self._start_test()

    def observe(self, note: Note) -> None:
        if note.key == "trace":
            return
        if self._boot_log is None and note.key == "test":
            self._boot_log = self._test.finish().log
            self._start_test()
        if note.line and note.key not in RUN_KEYS:
            self._test.keep_line(note)
        with suppress(KeyError, ValueError):
            self._readers.get(note.key, self._test.add_text)(note)

    def close_test(self, result: Result) -> None:
        self._tests.append(Test(result, self._test.finish()))
        self._boot_log = self._boot_log or []
        self._start_test()

    def finish(self, source: str, log: Log, status: Status, problem: str,
               traces: list[Trace]) -> Run:
        return Run(
            source=source, status=status, problem=problem, last_step=log.last_step,
            left_unrun=bool(problem) and len(self._tests) < (log.plan or 0),
            platform=self._platform, header=self._header, summary=self._summary,
            tests=self._tests, findings=self._findings,
            waits=sorted(self._waits.values(), key=lambda wait: -wait.total_ns),
            benchmarks=self._benchmarks, resume_us=self._resume_us, boot_log=self._boot_log or [],
            remarks=self._remarks, traces=traces)

    def _start_test(self) -> None:
        test = self._test = DetailCollector()
        self._readers: dict[str, Callable[[Note], None]] = {
            **dict.fromkeys(HEADER_KEYS, self._add_header), "ptwake": self._add_identity,
            "finding": lambda note: self._count_finding(note.value), "erratum": self._add_erratum,
            "wait": self._add_wait, "bench": self._add_benchmark,
            "cycle": self._add_cycle, "timing": test.add_timing, "window": test.add_window,
            "registers": test.add_registers, "scanned": test.add_scanned,
            "summary": self._add_summary, **dict.fromkeys(REMARK_KEYS, self._add_remark)}

    def _add_header(self, note: Note) -> None:
        self._header.setdefault(note.key, note.value)

    def _add_identity(self, note: Note) -> None:
        words = note.words
        if words.get("platform") in ("silicon", "emulation"):
            self._platform = words["platform"]
        self._header.update(version=words["version"], run=words["run"])

    def _add_summary(self, note: Note) -> None:
        self._test.details.summary = note.value
        if len(self._summary) < MAX_SUMMARIES:
            self._summary.append(note.value)

    def _add_erratum(self, note: Note) -> None:
        self._count_finding(f"tolerated the erratum {note.words['tolerated']}")

    def _count_finding(self, text: str) -> None:
        text = text[:LINE_LENGTH]
        kind = _MORE_OF_THE_SAME.sub(r"\1", _VARYING.sub("N", text))
        if kind not in self._findings and len(self._findings) >= MAX_FINDINGS:
            kind = text = OTHER_FINDINGS
        self._findings.setdefault(kind, Finding(text)).count += 1

    def _add_remark(self, note: Note) -> None:
        if len(self._remarks) < MAX_REMARKS:
            self._remarks.append(f"{note.key}: {note.value}"[:LINE_LENGTH])

    def _add_wait(self, note: Note) -> None:
        values = note.words
        site = values["site"]
        count, total, most = (number(values[key]) for key in ("count", "total_ns", "max_ns"))
        if site in self._waits or len(self._waits) < MAX_WAITS:
            wait = self._waits.setdefault(site, Wait(site))
            wait.count += count
            wait.total_ns += total
            wait.max_ns = max(wait.max_ns, most)

    def _add_benchmark(self, note: Note) -> None:
        if len(self._benchmarks) < MAX_BENCHMARKS:
            self._benchmarks.append(note.words)

    def _add_cycle(self, note: Note) -> None:
        values = note.words
        self._test.add_cycle(values)
        self._resume_us.add(number(values["resume_us"]))
