"""Builds the digest of a run from its diagnostics and results."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from ptwake_host.log.ktap import Log, Note, Result, number
from ptwake_host.log.traces import Trace
from ptwake_host.results.details import LINE_LENGTH, DetailCollector, scanned_spans
from ptwake_host.results.digest import FIRST_PHASE_AWAKE, UNKNOWN, Run, Test, Wait
from ptwake_host.results.findings import FindingCollector
from ptwake_host.results.scope import ScopeCollector
from ptwake_host.results.series import Spread
from ptwake_host.status import Status

HEADER_KEYS = ("label", "date", "system", "board", "uuid", "firmware", "cpu", "cpus", "microcode",
               "pt", "platform", "boot", "options", "wrmsr", "seed")
# Notes on the run itself: that it hung, was stopped, lost lines or ignored options, and so on.
REMARK_KEYS = ("hang", "hangs", "stopped", "dropped", "warning", "firmware-said")
# These lines belong to the run, and not to the test whose result comes next.
RUN_KEYS = ("ptwake", "scope", "covered", "worst", "counts", "verdict")
WHY_NOT_STOPPED = {
    "not-running": "their controller was not running, and only drives=stop starts it",
    "unknown-kind": "their controller is neither NVMe nor AHCI",
    "no-address": "their controller's registers have no address that ptwake can reach",
    "too-many": "the machine has more controllers than ptwake handles",
    "no-memory": "no memory below 4 GiB was left for their controller",
}
MAX_REMARKS = 100
MAX_LISTED = 2000  # of summaries, wait sites, benchmarks, checked subjects and fingerprint lines

Item = TypeVar("Item")


class DigestBuilder:
    """A diagnostic that cannot be read is left out, since no verdict depends on the digest."""

    def __init__(self) -> None:
        self._header: dict[str, str] = {}
        self._platform = UNKNOWN
        self._is_released = True
        self._summary: list[str] = []
        self._tests: list[Test] = []
        self._scope = ScopeCollector()
        self._findings = FindingCollector()
        self._checked: dict[str, list[str]] = {}
        self._unchecked: dict[str, list[str]] = {}
        self._waits: dict[str, Wait] = {}
        self._benchmarks: list[dict[str, str]] = []
        self._remarks: list[str] = []
        self._fingerprint: list[str] = []
        self._suspend_us, self._resume_us = Spread(), Spread()
        self._boot_log: list[str] | None = None
        self._start_test("")

    def observe(self, note: Note) -> None:
        if note.key == "trace":
            return
        if note.line and note.key not in RUN_KEYS and note.key != "test":
            self._test.keep_line(note)
        try:  # suppress() is too slow for every line of a soak.
            self._readers.get(note.key, self._test.add_text)(note)
        except (KeyError, ValueError):
            pass

    def close_test(self, result: Result) -> None:
        self._tests.append(Test(result, self._test.finish()))
        self._scope.close_test()
        self._findings.flush(self._name)
        self._boot_log = self._boot_log or []
        self._start_test("")

    def finish(self, source: str, log: Log, status: Status, problem: str, traces: list[Trace],
               kernels: list[Path]) -> Run:
        self._findings.flush(self._name)
        return Run(
            source=source, status=status, problem=problem, last_step=log.last_step,
            left_unrun=bool(problem) and len(self._tests) < (log.plan or 0),
            platform=self._platform, header=self._header, summary=self._summary, tests=self._tests,
            scope=self._scope.finish(), scanned=self._scope.scanned,
            findings=self._findings.finish(), checked=self._checked, unchecked=self._unchecked,
            is_released=self._is_released,
            waits=sorted(self._waits.values(), key=lambda wait: -wait.total_ns),
            benchmarks=self._benchmarks, suspend_us=self._suspend_us, resume_us=self._resume_us,
            phase_us=_phase_means(self._tests), boot_log=self._boot_log or [],
            remarks=self._remarks, traces=traces, kernels=kernels, fingerprint=self._fingerprint)

    def _start_test(self, name: str) -> None:
        test = self._test = DetailCollector()
        self._name = name
        self._readers: dict[str, Callable[[Note], None]] = {
            **dict.fromkeys(HEADER_KEYS, self._add_header), "ptwake": self._add_identity,
            **dict.fromkeys(REMARK_KEYS, self._add_remark), "cpus": self._add_cpus,
            "drives": self._add_drives, "locks": self._add_header,
            "ram": lambda note: self._scope.add_count("ram", number(note.words["bytes"])),
            "scope": lambda note: self._scope.add_scope(note.words), "test": self._add_test,
            "finding": self._add_finding,
            "found": lambda note: self._findings.add_words(note.words),
            "checked": partial(_add_subjects, self._checked), "erratum": self._add_erratum,
            "unchecked": partial(_add_subjects, self._unchecked), "wait": self._add_wait,
            "bench": lambda note: _append(self._benchmarks, note.words),
            "fingerprint": self._add_fingerprint,
            "cycle": self._add_cycle, "timing": test.add_timing, "window": self._add_window,
            "timings": test.add_timing_totals, "fpdt": test.add_firmware_times,
            "repeated": lambda note: self._findings.add_repeats(note.words),
            "stripes": lambda note: self._scope.add_count("stride", number(note.words["stride"])),
            "registers": test.add_registers, "scanned": self._add_scanned,
            "memory": test.add_memory, "failed": test.add_failed, "summary": self._add_summary}

    def _add_test(self, note: Note) -> None:
        self._findings.flush(self._name)
        if self._boot_log is None:
            self._boot_log = self._test.finish().log
            self._start_test("")
        self._name = note.words["name"]

    def _add_header(self, note: Note) -> None:
        self._header.setdefault(note.key, note.value[:2 * LINE_LENGTH])

    def _add_identity(self, note: Note) -> None:
        words = note.words
        if words.get("platform") in ("silicon", "emulation"):
            self._platform = words["platform"]
        self._header.update(version=words["version"], run=words["run"])
        self._is_released = "platform" not in words
        self._header["build"] = words["build"]

    def _add_cpus(self, note: Note) -> None:
        self._scope.add_count("cpus", number(note.words["count"]))
        if note.line or "cpus" not in self._header:
            self._header["cpus"] = note.value

    def _add_summary(self, note: Note) -> None:
        self._test.details.summary = note.value[:2 * LINE_LENGTH]
        _append(self._summary, self._test.details.summary)

    def _add_finding(self, note: Note) -> None:
        self._findings.add_sentence(note.value[:LINE_LENGTH], self._name)

    def _add_erratum(self, note: Note) -> None:
        words = {"test": self._name, **note.words}
        name = words["tolerated"][:LINE_LENGTH]
        self._findings.add_sentence(f"tolerated the erratum {name}", self._name)
        self._findings.add_words({"kind": "erratum", "subject": name.partition(" ")[0].rstrip(":,"),
                                  "test": words["test"], "cpus": words.get("cpu", "")})

    def _add_fingerprint(self, note: Note) -> None:
        if note.value.startswith("version="):  # With loop=, the last one counts.
            self._fingerprint.clear()
        _append(self._fingerprint, note.value)

    def _add_remark(self, note: Note) -> None:
        if len(self._remarks) < MAX_REMARKS:
            self._remarks.append(f"{note.key}: {note.value}"[:LINE_LENGTH])

    def _add_drives(self, note: Note) -> None:
        if reason := note.value.partition(" reason=")[2]:
            why = WHY_NOT_STOPPED.get(reason, reason)
            remark = f"those at {note.words['at']} are not stopped before a sleep: {why}"
            if f"{note.key}: {remark}" not in self._remarks:  # Each boot of a run logs it.
                self._add_remark(note._replace(value=remark))

    def _add_wait(self, note: Note) -> None:
        values = note.words
        site = values["site"]
        count, total, most = (number(values[key]) for key in ("count", "total_ns", "max_ns"))
        if site in self._waits or len(self._waits) < MAX_LISTED:
            wait = self._waits.setdefault(site, Wait(site))
            wait.count += count
            wait.total_ns += total
            wait.max_ns = max(wait.max_ns, most)

    def _add_window(self, note: Note) -> None:
        words = note.words
        self._test.add_window(note, words)
        self._scope.add_window(words)

    def _add_scanned(self, note: Note) -> None:
        zone, _, text = note.value.partition(": ")
        spans = scanned_spans(text)
        self._test.add_areas(zone, spans)
        if not zone.startswith("stripes"):  # Of those, each cycle watches only a part.
            self._scope.add_scanned(spans)

    def _add_cycle(self, note: Note) -> None:
        values = note.words
        self._test.add_cycle(values)
        self._suspend_us.add(number(values["suspend_us"]))
        self._resume_us.add(number(values["resume_us"]))
        self._scope.add_count("traced_cpus", number(values["tracers"]))


def _append(items: list[Item], item: Item) -> None:
    if len(items) < MAX_LISTED:
        items.append(item)


def _add_subjects(by_kind: dict[str, list[str]], note: Note) -> None:
    kind, subjects = note.words["kind"], note.words["subject"].split(",")
    if kind in by_kind or len(by_kind) < MAX_LISTED:
        # Interned, since every run of a rack lists the same ones.
        by_kind[kind] = list(dict.fromkeys([*by_kind.get(kind, []),
                                            *map(sys.intern, subjects)]))[:MAX_LISTED]


def _phase_means(tests: list[Test]) -> dict[tuple[str, str], float]:
    spreads: dict[tuple[str, str], list[Spread]] = {}
    for test in tests:
        way = "suspend"
        for timing in test.details.timings.values():
            way = "resume" if timing.name == FIRST_PHASE_AWAKE else way
            if timing.kind != "callback":
                key = (way if timing.kind == "phase" else timing.kind, timing.name)
                spreads.setdefault(key, []).append(timing.microseconds)
    return {phase: sum(each.total for each in all_of) / sum(each.count for each in all_of)
            for phase, all_of in spreads.items()}
