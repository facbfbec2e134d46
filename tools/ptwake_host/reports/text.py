"""The outcome in plain words, for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from ptwake_host.log.ktap import Verdict
from ptwake_host.reports import compare
from ptwake_host.reports.overview import (MEANING, PLATFORM, WORD, Baseline, Report, account,
                                          deliberate_faults)
from ptwake_host.results.digest import Run

WIDTH = 100
MARK = "*"


def outcome(run: Run, aside: str = "") -> str:
    """What the tests said, then the verdict. `aside` follows the count of results."""
    return _paragraphs([
        [_wrap(sentence) for sentence in account(run)],
        _not_passed(run),
        [f"Verdict: {WORD[run.status]}. {MEANING[run.status]}",
         f"Results: {run.tally}{aside}; exit status {run.status.value}.",
         _wrap(PLATFORM[run.platform])]])


def render(report: Report) -> str:
    several = len(report.runs) > 1
    sections = [section for number, run in report.numbered
                for section in _run(f"Run {number}" if several else "Run", run, several,
                                    report.baselines.get(number))]
    if several:
        sections.append(_table(report.runs))
    platforms = sorted({run.platform for run in report.runs})
    sections.append([f"Verdict: {WORD[report.status]}. {report.meaning}",
                     f"Exit status {report.status.value}.",
                     *([] if len(platforms) > 1 else [_wrap(PLATFORM[platforms[0]])])])
    return _paragraphs(sections)


def _run(title: str, run: Run, brief: bool, baseline: Baseline | None) -> list[list[str]]:
    sections = [
        [f"{title}: {run.source}", f"  Machine:  {run.machine} ({run.platform})",
         f"  Firmware: {run.header.get('firmware', 'unknown')}",
         f"  Results:  {WORD[run.status]}: {run.tally}"],
        [] if brief else [_wrap(sentence) for sentence in account(run)],
        [] if brief else [f"Finding: {finding.text}" for finding in run.findings.values()],
        _not_passed(run), [faults] if (faults := deliberate_faults(run)) else []]
    if baseline:
        sections.append([f"Regression: {text}" for text in baseline.regressions]
                        or [f"No regression against {baseline.run.source}."])
    return sections


def _not_passed(run: Run) -> list[str]:
    """Not wrapped, so that a reason reads the same here as in the log."""
    results = (test.result for test in run.tests if test.result.verdict is not Verdict.PASS)
    return [*(f"{result.verdict.value} {result.name}: {result.reason}" for result in results),
            *run.remarks]


def _table(runs: Sequence[Run]) -> list[str]:
    rows = [["", *(f"run {number}" for number in range(1, len(runs) + 1))]]
    rows += [[row.name, *(cell + MARK * marked for cell, marked in zip(row.cells, row.marks))]
             for row in compare.table(runs) if row.kind in ("verdict", "test")]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
            f"({MARK} differs from the other runs)"]


def _paragraphs(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _wrap(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)
