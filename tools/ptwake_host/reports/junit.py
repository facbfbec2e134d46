"""junit.xml: a test suite for each run, and a test case for each result."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ptwake_host.log.ktap import Result, Verdict
from ptwake_host.reports import words
from ptwake_host.reports.baseline import Baseline
from ptwake_host.reports.overview import MEANING, Report, alternatives, deliberate_faults
from ptwake_host.results.digest import Details, Run, Test
from ptwake_host.results.findings import worst_first
from ptwake_host.status import Status

TAGS = {Verdict.FAIL: "failure", Verdict.ERROR: "error", Verdict.SKIP: "skipped"}
TOTALS = {Verdict.FAIL: "failures", Verdict.ERROR: "errors", Verdict.SKIP: "skipped"}


def pieces(report: Report) -> Iterator[str]:
    added = {number: _verdicts_on_run(run, report.baselines.get(number))
             for number, run in report.numbered}
    totals = _totals([result for number, run in report.numbered
                      for result in (*(test.result for test in run.tests), *added[number])])
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="ptwake"'
    yield "".join(f' {name}="{count}"' for name, count in totals.items()) + ">\n"
    for number, results in added.items():
        run = report.whole(number)
        name = "ptwake" if len(report.runs) == 1 else f"ptwake run {number}: {run.machine}"
        suite = _suite(name, run, [*run.tests, *(Test(result, Details()) for result in results)])
        indent(suite, level=1)
        yield f"  {tostring(suite, encoding='unicode')}\n"
    yield "</testsuites>\n"


def _suite(name: str, run: Run, tests: list[Test]) -> Element:
    suite = Element("testsuite", {"name": name, **_totals([test.result for test in tests])})
    properties = SubElement(suite, "properties")
    for key, value in {"source": run.source, **run.header, "scope": words.scope(run)}.items():
        SubElement(properties, "property", name=key, value=value)
    suite.extend([_case(test) for test in tests])
    SubElement(suite, "system-out").text = "\n".join(filter(None, [
        words.scope(run), deliberate_faults(run), *run.summary, *run.remarks,
        *(f"finding: {words.describe(finding)}" for finding in worst_first(run.findings))]))
    return suite


def _verdicts_on_run(run: Run, baseline: Baseline | None) -> list[Result]:
    """What sets the exit status without being the result of a test."""
    results = []
    if run.status == Status.SKIPPED:
        results.append(Result("host.run", Verdict.SKIP,
                              f"{MEANING[run.status]} {alternatives(run)}".strip()))
    if baseline:
        results.append(Result("host.baseline",
                              Verdict.FAIL if baseline.regressions else Verdict.PASS,
                              "; ".join(baseline.regressions)))
    return results


def _totals(results: list[Result]) -> dict[str, str]:
    counts = Counter(result.verdict for result in results)
    return {"tests": str(len(results)),
            **{name: str(counts[verdict]) for verdict, name in TOTALS.items()}}


def _case(test: Test) -> Element:
    result = test.result
    case = Element("testcase", classname=result.name.partition(".")[0], name=result.name)
    if result.verdict is not Verdict.PASS:
        outcome = SubElement(case, TAGS[result.verdict], message=result.reason)
        if result.verdict is not Verdict.SKIP:
            outcome.text = "\n".join(test.details.log)
    return case
