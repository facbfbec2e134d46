"""The page as a whole: the verdict first, then the machine, then the evidence."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from ptwake_host import products
from ptwake_host.log.ktap import Verdict
from ptwake_host.reports import compare
from ptwake_host.reports.overview import (MEANING, PLATFORM, WORD, Report, answer, counted,
                                          deliberate_faults)
from ptwake_host.reports.page import evidence, times
from ptwake_host.reports.page.markup import (Content, badge, duration, folded, row, section, table,
                                             tag, verdict_class)
from ptwake_host.results.builder import HEADER_KEYS
from ptwake_host.results.digest import UNKNOWN, Run, Test

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
TITLES = {"uuid": "UUID", "cpu": "CPU", "pt": "Intel PT", "version": "ptwake", "run": "Run ID"}
REASONS_IN_BANNER = 8
HOST_SUMMARIES = {
    "host.emulator-log": "The emulator's own log of its writes agrees with the kernel.",
    "host.decode": "libipt followed each trace through the kernel's code."}


def render(report: Report) -> str:
    subject = report.runs[0].machine if len(report.runs) == 1 else f"{len(report.runs)} runs"
    head = tag("head", tag("meta", charset="utf-8"),
               tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
               Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
               tag("title", f"{WORD[report.status]}: ptwake on {subject}"),
               tag("style", Path(__file__).with_name("style.css").read_text(encoding="utf-8")))
    content = _one_run(report) if len(report.runs) == 1 else _several_runs(report)
    body = tag("body", tag("p.masthead", tag("strong", "ptwake"),
                           " Does Intel Processor Trace survive sleep?"),
               tag("main", *content), tag("footer.hint", f"Made by ptwake {products.version()}"))
    html = tostring(tag("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!DOCTYPE html>\n{html}\n"


def _one_run(report: Report) -> list[Content]:
    run = report.runs[0]
    return [_banner(WORD[report.status], report.meaning, *_reasons(report, 1)),
            *_sections(run, 1, in_full=True)]


def _several_runs(report: Report) -> list[Content]:
    kinds = [run.platform for run in report.runs]
    platforms = ", ".join(f"{kinds.count(kind)} {kind}" for kind in PLATFORM if kind in kinds)
    parts: list[Content] = [
        _banner(WORD[report.status], report.meaning, tag(
            "p.platform", f"Platforms: {platforms}.",
            " Emulation says nothing about any real machine." if "emulation" in kinds else None)),
        section("Comparison", _comparison(report.runs))]
    for number, run in report.numbered:
        banner = _banner(WORD[run.status], MEANING[run.status], *_reasons(report, number),
                         level="h2")
        parts.append(tag("article", tag("p.run", f"Run {number}: {run.machine}"), banner,
                         *_sections(run, number, in_full=False), id=f"run-{number}"))
    return parts


def _banner(word: str, meaning: str, *content: Content, level: str = "h1") -> Element:
    return tag(f"header.banner.{verdict_class(word)}",
               tag(level, tag("span.word", word), " ", meaning), *content)


def _reasons(report: Report, number: int) -> list[Content]:
    run, baseline = report.runs[number - 1], report.baselines.get(number)
    results = [test.result for test in run.tests]
    reasons = ([each for each in results if each.status]
               or [each for each in results if each.verdict is Verdict.SKIP and run.status])
    items = [tag("li", tag("a", each.name, href=f"#run-{number}-{each.name}"), ": ", each.reason)
             for each in reasons[:REASONS_IN_BANNER]]
    if len(reasons) > REASONS_IN_BANNER:
        items.append(tag("li", f"and {len(reasons) - REASONS_IN_BANNER} more, below"))
    items += [tag("li", text)
              for text in [*run.remarks, *(baseline.regressions if baseline else [])]]
    told = {test.details.summary for test in run.tests}
    return [tag("ul", *items) if items else None,
            *(tag("p", each) for each in (answer(run), deliberate_faults(run)) if each),
            *(tag("p", sentence) for sentence in run.summary if sentence not in told),
            tag("p", f"Results: {run.tally}.", " The other tests did not run." * run.left_unrun,
                baseline and f" Baseline: {baseline.run.source}, with "
                f"{counted(len(baseline.regressions), 'regression')} since." or None),
            tag("p.platform", PLATFORM[run.platform])]


def _sections(run: Run, number: int, in_full: bool) -> list[Content]:
    """Unless `in_full`, a test that passed gets no evidence, so that a rack's page stays small."""
    findings = [tag("li", finding.text,
                    tag("span.hint", f" ({finding.count:,} times)") if finding.count > 1 else None)
                for finding in run.findings.values()]
    featured = _featured(run) if in_full else None
    return [
        section("Machine", _machine(run)),
        section("Findings about firmware", tag("ul", *findings) if findings else None),
        section("Tests", *(_test(test, number, in_full, test is featured) for test in run.tests)),
        section("The costliest waits", times.waits(run)),
        section("Benchmarks", times.benchmarks(run)),
        _log("The log of the boot", run.boot_log) if in_full else None]


def _featured(run: Run) -> Test | None:
    """The test to unfold as an example, if none is unfolded for its verdict or its charts."""
    if any(test.result.status or test.details.cycles.verdicts.total() > 1 for test in run.tests):
        return None
    return next((test for test in run.tests if test.details.registers and test.details.timings),
                None)


def _machine(run: Run) -> Element:
    facts = {**{key: run.header[key] for key in (*HEADER_KEYS, "version", "run")
                if run.header.get(key, "").replace(UNKNOWN, "").strip(", ")}, "source": run.source}
    return tag("dl", *(tag("div", tag("dt", _title(key)), tag("dd", value))
                       for key, value in facts.items()))


def _title(key: str) -> str:
    return TITLES.get(key, key.capitalize())


def _test(test: Test, number: int, in_full: bool, is_featured: bool) -> Element:
    result, details, anchor = test.result, test.details, f"run-{number}-{test.result.name}"
    went_wrong = result.verdict in (Verdict.FAIL, Verdict.ERROR)
    title = tag("span.title", badge(result.verdict.value), " ", tag("strong", result.name), " ",
                tag("span.reason",
                    result.reason or details.summary or HOST_SUMMARIES.get(result.name)))
    soak = times.cycle_times(details.cycles)
    parts = [soak]
    if in_full or went_wrong:
        state = [*evidence.register_tables(details), evidence.memory_map(details)]
        has_state = any(part is not None for part in state)
        parts += [tag("div.columns", *state) if has_state else None, evidence.hex_dumps(details),
                  times.timeline(details),
                  _log("The test's log", details.log,
                       is_open=result.verdict is Verdict.ERROR or not has_state)]
    if all(part is None for part in parts):
        return tag("div.test", tag("p.bare", title), id=anchor)
    is_open = went_wrong or is_featured or soak is not None
    return tag("div.test", folded(title, *parts, is_open=is_open), id=anchor)


def _log(title: str, lines: list[str], is_open: bool = False) -> Element | None:
    return folded(title, tag("pre.log", "\n".join(lines)), is_open=is_open) if lines else None


def _comparison(runs: Sequence[Run]) -> Element:
    headings = [tag("a", f"Run {number}", href=f"#run-{number}")
                for number in range(1, len(runs) + 1)]
    rows = [_comparison_row(each) for each in compare.table(runs)]
    if any(run.resume_us.count for run in runs):
        medians = (duration(run.resume_us.median) if run.resume_us.count else compare.ABSENT
                   for run in runs)
        rows.append(row([tag("th", "Median resume"), *medians]))
    return tag("div", table(["", *headings], rows, "comparison"),
               tag("p.hint", "Marked: what differs from the other runs."))


def _comparison_row(compared: compare.Row) -> Element:
    is_verdict = compared.kind in ("verdict", "test")
    name = {"test": compared.name, "finding": f"Finding: {compared.name}"}.get(
        compared.kind, _title(compared.name))
    return row([tag("td" if compared.kind in ("test", "finding") else "th", name),
                *(tag("td" + ".marked" * marked,
                      badge(cell) if is_verdict and cell != compare.ABSENT else cell)
                  for cell, marked in zip(compared.cells, compared.marks))])
