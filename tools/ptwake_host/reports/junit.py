"""junit.xml: a test suite for each run, and a test case for each result."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ptwake_host.log.ktap import Result, Verdict
from ptwake_host.reports.overview import MEANING, Baseline, Report
from ptwake_host.results.digest import Details, Run, Test
from ptwake_host.status import Status

TAGS = {Verdict.FAIL: "failure", Verdict.ERROR: "error", Verdict.SKIP: "skipped"}
TOTALS = {Verdict.FAIL: "failures", Verdict.ERROR: "errors", Verdict.SKIP: "skipped"}


def render(report: Report) -> str:
    root = Element("testsuites", name="ptwake")
    every: list[Test] = []
    for number, run in report.numbered:
        tests = [*run.tests, *(Test(result, Details())
                               for result in _verdicts_on_run(run, report.baselines.get(number)))]
        name = "ptwake" if len(report.runs) == 1 else f"ptwake run {number}: {run.machine}"
        suite = SubElement(root, "testsuite", {"name": name, **_totals(tests)})
        properties = SubElement(suite, "properties")
        for key, value in {"source": run.source, **run.header}.items():
            SubElement(properties, "property", name=key, value=value)
        suite.extend([_case(test) for test in tests])
        SubElement(suite, "system-out").text = "\n".join(
            [*run.summary, *(f"finding: {finding.text}" for finding in run.findings.values())])
        every += tests
    root.attrib.update(_totals(every))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _verdicts_on_run(run: Run, baseline: Baseline | None) -> list[Result]:
    """What sets the exit status without being the result of a test."""
    results = []
    if run.status == Status.SKIPPED:
        results.append(Result("host.run", Verdict.SKIP, MEANING[run.status]))
    if baseline:
        results.append(Result("host.baseline",
                              Verdict.FAIL if baseline.regressions else Verdict.PASS,
                              "; ".join(baseline.regressions)))
    return results


def _totals(tests: list[Test]) -> dict[str, str]:
    counts = Counter(test.result.verdict for test in tests)
    return {"tests": str(len(tests)),
            **{name: str(counts[verdict]) for verdict, name in TOTALS.items()}}


def _case(test: Test) -> Element:
    result = test.result
    case = Element("testcase", classname=result.name.partition(".")[0], name=result.name)
    if result.verdict is not Verdict.PASS:
        outcome = SubElement(case, TAGS[result.verdict], message=result.reason)
        if result.verdict is not Verdict.SKIP:
            outcome.text = "\n".join(test.details.log)
    return case
