"""The outcome in plain words, for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from ptwake_host.reports import compare, departures, words
from ptwake_host.reports.baseline import Baseline
from ptwake_host.reports.overview import (PLATFORM, WORD, Report, account, alternatives,
                                          deliberate_faults, meaning, not_passed)
from ptwake_host.results.digest import UNKNOWN, Run
from ptwake_host.results.findings import worst_first

WIDTH = 100
MARK = "*"
# Where space is short, only the worst are listed.
FINDINGS_IN_BRIEF = 3


def outcome(run: Run, aside: str = "", brief: bool = False) -> str:
    """What the tests said, then the verdict. `aside` follows the count of results."""
    return _paragraphs([
        [] if brief else [_wrap(sentence) for sentence in account(run)],
        _problems(run), _fingerprint(run), _findings(run, brief),
        [f"Verdict: {WORD[run.status]}. {meaning(run)}", words.scope(run),
         f"Results: {run.tally}{aside}; exit status {run.status.value}.",
         _wrap(PLATFORM[run.platform])]])


def pieces(report: Report) -> Iterator[str]:
    several = len(report.runs) > 1
    for number, run in report.numbered:
        title = f"Run {number}" if several else "Run"
        sections = _run(title, run if several else report.whole(number), several)
        yield _paragraphs([*sections, _difference(report.baselines.get(number))]) + "\n\n"
    platforms = sorted({run.platform for run in report.runs})
    yield _paragraphs([
        _table(report) if several else [],
        [f"Verdict: {WORD[report.status]}. {report.meaning}",
         *([] if several else [words.scope(report.runs[0])]), f"Exit status {report.status.value}.",
         *([] if len(platforms) > 1 else [_wrap(PLATFORM[platforms[0]])])]]) + "\n"


def _run(title: str, run: Run, brief: bool) -> list[list[str]]:
    facts = {"Machine": f"{run.machine} ({run.platform})",
             "Firmware": run.header.get("firmware", UNKNOWN), "CPUs": words.cpus(run),
             "Date": run.header.get("date"), "Options": run.repeat,
             "Results": f"{WORD[run.status]}: {run.tally}"}
    return [[f"{title}: {run.source}",
             *(f"  {name + ':':9} {fact}" for name, fact in facts.items() if fact),
             *([f"  {words.scope(run)}"] if brief else [])],
            [] if brief else [_wrap(sentence) for sentence in account(run)],
            _problems(run), _fingerprint(run), _findings(run, brief)]


def _problems(run: Run) -> list[str]:
    """Not wrapped, so that a reason reads the same here as in the log."""
    return [*(f"{verdict.value} {', '.join(names)}: {reason}"
              for verdict, names, reason in not_passed(run)),
            *run.remarks, *filter(None, [alternatives(run), deliberate_faults(run)])]


def _fingerprint(run: Run) -> list[str]:
    found = departures.of(run)
    return [found.text, *(f"  CPUs {each.cpus}: {each.register} is {each.cpu}, and {each.profile} "
                          "in the profile" for each in found.differences)] if found else []


def _findings(run: Run, brief: bool) -> list[str]:
    shown = worst_first(run.findings)[:FINDINGS_IN_BRIEF if brief else None]
    others = len(run.findings) - len(shown)
    return [*(f"Finding: {words.describe(finding)}" for finding in shown),
            *([f"The log has {words.counted(others, 'lesser finding')}."] if others else [])]


def _difference(baseline: Baseline | None) -> list[str]:
    if not baseline:
        return []
    source, firmware = baseline.run.source, baseline.run.header.get("firmware", UNKNOWN)
    lists = {"Regression": baseline.regressions, "Fixed": baseline.fixes,
             "Newly checked": baseline.newly_checked, "Not checked again": baseline.not_rechecked}
    return [f"Baseline: {source}, with firmware {firmware}",
            *(f"{title}: {text}" for title, texts in lists.items() for text in texts),
            *([] if baseline.regressions else [f"No regression against {source}."])]


def _table(report: Report) -> list[str]:
    rows = [["", *(f"run {number}" for number in report.shown)]]
    rows += [[row.name, *(cell + MARK * marked for cell, marked in zip(row.cells, row.marks))]
             for row in compare.table([report.runs[number - 1] for number in report.shown])
             if row.kind in ("verdict", "test")]
    widths = [max(map(len, column)) for column in zip(*rows)]
    cut = f"; only the worst {len(report.shown)} are shown" * (len(report.shown) < len(report.runs))
    return [*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
            f"({MARK} differs from the other runs{cut})"]


def _paragraphs(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _wrap(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)
