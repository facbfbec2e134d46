"""results.json: see docs/reference/formats.md. A change that breaks a reader raises VERSION."""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ptwake_host import products
from ptwake_host.log import ranges
from ptwake_host.reports import compare, departures, registers, words
from ptwake_host.reports.baseline import Baseline
from ptwake_host.reports.overview import RUNS_SHOWN, WORD, Report
from ptwake_host.results.digest import Cycles, Run, Test
from ptwake_host.results.findings import Finding, worst_first
from ptwake_host.results.series import Series, Spread

FORMAT = "ptwake-results"
VERSION = 1

Object = dict[str, object]


def pieces(report: Report) -> Iterator[str]:
    """One run at a time, since all of a rack's would not fit in memory."""
    rows = compare.table(report.runs) if len(report.runs) > 1 else []
    # Python indents JSON many times slower than it writes it on one line.
    indent = 1 if len(report.runs) <= RUNS_SHOWN else None
    opening, _, closing = json.dumps({
        "format": FORMAT, "version": VERSION, "ptwake": products.version(),
        "status": report.status.value, "verdict": WORD[report.status], "runs": [],
        "comparison": [{**vars(row), "differs": row.differs} for row in rows],
    }, indent=indent).partition('"runs": [')
    yield opening + '"runs": ['
    for number in range(1, len(report.runs) + 1):
        run = _run(report.whole(number), report.baselines.get(number), report.place(number))
        yield "," * (number > 1) + "\n" + textwrap.indent(json.dumps(run, indent=indent), "  ")
    yield f"\n {closing}\n"


def _run(run: Run, baseline: Baseline | None, place: Path) -> Object:
    fingerprint = departures.of(run)
    return {
        "source": run.source, "status": run.status.value, "verdict": WORD[run.status],
        "problem": run.problem or None, "last_step": run.last_step or None,
        "platform": run.platform, "header": run.header, "summary": run.summary,
        "remarks": run.remarks,
        "scope": {**asdict(run.scope), "text": words.scope(run)}, "repeat": run.repeat or None,
        "traces_not_decoded": run.is_undecoded,
        # A log of 0.1.0 keeps the order that its JSON had then.
        "findings": list(map(_finding, run.findings if run.is_released
                             else worst_first(run.findings))),
        "fingerprint": fingerprint and {**fingerprint._asdict(), "differences": [
            each._asdict() for each in fingerprint.differences]},
        "checked": run.checked, "unchecked": run.unchecked,
        "baseline": baseline and {
            "source": baseline.run.source, "header": baseline.run.header,
            **{name: texts for name, texts in vars(baseline).items() if name != "run"}},
        "suspend_us": _spread(run.suspend_us),
        "resume_us": _spread(run.resume_us),
        "tests": [_test(test) for test in run.tests],
        "traces": [{"id": trace.id, "test": trace.test, "cpu": trace.cpu, "size": len(trace.data),
                    "file": str(place / trace.file_name)} for trace in run.traces],
        "waits": [asdict(wait) for wait in run.waits],
        "benchmarks": [{key: _number_or_text(value) for key, value in benchmark.items()}
                       for benchmark in run.benchmarks],
    }


def _finding(finding: Finding) -> Object:
    return {
        "text": finding.text, "count": finding.count, "kind": finding.kind,
        "subject": finding.subject or None, "cpus": sorted(finding.cpus),
        "test": finding.test or None, "cycle": finding.cycle, "amount": finding.amount or None,
        **{name: None if value is None else hex(value)
           for name, value in (("before", finding.before), ("after", finding.after))},
        "memory": [{"start": hex(change.addresses.start), "size": ranges.size(change.addresses),
                    "type": change.type or None, "bytes": change.bytes or None}
                   for change in finding.changes],
    }


def _test(test: Test) -> Object:
    result, details = test.result, test.details
    return {
        "name": result.name, "verdict": result.verdict.value, "reason": result.reason or None,
        "registers": [{"cpu": _number_or_text(cpu) if cpu else None, "at": moment,
                       **{name: _register(name, value) for name, value in values.items()}}
                      for cpu, moments in details.registers.items()
                      for moment, values in moments.items()],
        "memory": [{"role": area.role, "start": hex(area.addresses.start),
                    "size": ranges.size(area.addresses)} for area in details.areas],
        "dumps": [{"title": dump.title, "address": hex(dump.address), "bytes": dump.data.hex()}
                  for dump in details.dumps],
        "timings": [{"kind": timing.kind, "name": timing.name, "waits": timing.waits,
                     "us": _spread(timing.microseconds)} for timing in details.timings.values()],
        "cycles": _cycles(details.cycles), "failed_cpus": details.failed_cpus,
    }


def _register(name: str, value: int) -> Object:
    """In hex, since many readers of JSON round a number above 2**53."""
    fields = registers.decode(name, value)
    fields.pop(registers.RESERVED, None)
    return {"value": hex(value), "fields": fields}


def _cycles(cycles: Cycles) -> Object | None:
    if not cycles.verdicts:
        return None
    return {"count": cycles.verdicts.total(), "verdicts": cycles.verdicts, "wakes": cycles.wakes,
            "failed": cycles.failed, "suspend_us": _series(cycles.suspend_us),
            "resume_us": _series(cycles.resume_us)}


def _spread(spread: Spread) -> Object | None:
    if not spread.count:
        return None
    return {"count": spread.count, "min": spread.least, "median": spread.median,
            "mean": round(spread.mean, 1), "max": spread.most}


def _series(series: Series) -> Object | None:
    course = [{"first": bucket.first, "count": bucket.count, "min": bucket.least,
               "mean": round(bucket.total / bucket.count, 1), "max": bucket.most}
              for bucket in series.buckets]
    spread = _spread(series)
    return spread and {**spread, "course": course}


def _number_or_text(text: str) -> object:
    whole, point, fraction = text.partition(".")
    if not (text.isascii() and (whole + fraction).isdigit() and len(text) <= 20):
        return text
    return float(text) if point else int(text)
