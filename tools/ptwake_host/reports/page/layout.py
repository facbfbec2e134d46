"""The page as a whole: the verdict first, then the machine, then the evidence."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from ptwake_host import products
from ptwake_host.log.ktap import Verdict
from ptwake_host.reports import compare, words
from ptwake_host.reports.overview import (PLATFORM, WORD, Report, alternatives, answer,
                                          deliberate_faults, meaning, not_passed)
from ptwake_host.reports.page import evidence, firmware, times
from ptwake_host.reports.page.markup import (Content, badge, folded, row, section, table, tag,
                                             title, verdict_class)
from ptwake_host.results.builder import HEADER_KEYS
from ptwake_host.results.digest import UNKNOWN, Run, Test
from ptwake_host.results.findings import worst_first

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
LISTED_IN_BANNER = 3
HOST_SUMMARIES = {
    "host.emulator-log": "The emulator's own log of its writes agrees with the kernel.",
    "host.decode": "libipt followed each trace through the kernel's code."}


def pieces(report: Report) -> Iterator[str]:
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
    yield f"<!DOCTYPE html>\n{html}\n"


def _one_run(report: Report) -> list[Content]:
    run = report.whole(1)
    return [_banner(WORD[report.status], report.meaning, *_reasons(report, run, 1)),
            *_sections(run, 1, in_full=True)]


def _several_runs(report: Report) -> list[Content]:
    kinds = [run.platform for run in report.runs]
    platforms = ", ".join(f"{kinds.count(kind)} {kind}" for kind in PLATFORM if kind in kinds)
    parts: list[Content] = [
        _banner(WORD[report.status], report.meaning, tag(
            "p.platform", f"Platforms: {platforms}.",
            " Emulation says nothing about any real machine." * ("emulation" in kinds),
            f" This page shows the worst {len(report.shown)} runs; results.json has them all."
            * (len(report.shown) < len(report.runs)))),
        section("Comparison", _comparison(report))]
    for number in report.shown:
        run = report.whole(number)
        banner = _banner(WORD[run.status], meaning(run), *_reasons(report, run, number), level="h2")
        parts.append(tag("article", tag("p.run", f"Run {number}: {run.machine}"), banner,
                         *_sections(run, number, in_full=False), id=f"run-{number}"))
    return parts


def _banner(word: str, sentence: str, *content: Content, level: str = "h1") -> Element:
    return tag(f"header.banner.{verdict_class(word)}",
               tag(level, tag("span.word", word), " ", sentence), *content)


def _reasons(report: Report, run: Run, number: int) -> list[Content]:
    """A run that has a baseline leads with the difference."""
    baseline, listed = report.baselines.get(number), not_passed(run)
    reasons = ([each for each in listed if each[0] is not Verdict.SKIP]
               or [each for each in listed if run.status])
    told = {test.details.summary for test in run.tests}
    return [*(firmware.difference(run, baseline) if baseline else []),
            _few([tag("li", tag("a", ", ".join(names), href=f"#run-{number}-{names[0]}"), ": ", why)
                  for _, names, why in reasons]),
            tag("ul", *(tag("li", text) for text in run.remarks)) if run.remarks else None,
            *(tag("p", each) for each in (answer(run), alternatives(run), deliberate_faults(run),
                                          *(each for each in run.summary if each not in told))
              if each),
            _few([tag("li", tag("strong", "Finding: "), text)
                  for text in map(words.describe, worst_first(run.findings))
                  if not (baseline and any(text in each for each in baseline.regressions))]),
            tag("p", words.scope(run)),
            tag("p.platform", f"Results: {run.tally}. ",
                "The other tests did not run. " * run.left_unrun, PLATFORM[run.platform])]


def _few(items: list[Element]) -> Element | None:
    more = len(items) - LISTED_IN_BANNER
    return tag("ul", *items[:LISTED_IN_BANNER],
               tag("li", f"and {more} more, below") if more > 0 else None) if items else None


def _sections(run: Run, number: int, in_full: bool) -> list[Content]:
    """Unless `in_full`, a test that passed gets no evidence, so that a rack's page stays small."""
    first = min((test for test in run.tests if test.result.status),
                key=lambda test: test.result.verdict is not Verdict.FAIL, default=None)
    featured = _featured(run) if in_full else None
    return [
        section("Machine", _machine(run)),
        section("The first failure", _test(first, number, in_full, True) if first else None),
        section("Findings about firmware", *firmware.findings(run)),
        section("The CPU against its profile", *firmware.fingerprint(run)),
        section("The other tests" if first else "Tests",
                *(_test(test, number, in_full, test is featured)
                  for test in run.tests if test is not first)),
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
    facts = {**{key: run.header.get(key, "") for key in (*HEADER_KEYS, "version", "build", "run")},
             "cpus": words.cpus(run), "repeat": run.repeat, "source": run.source}
    return tag("dl", *(tag("div", tag("dt", title(key)), tag("dd", value))
                       for key, value in facts.items() if key not in ("options", "seed")
                       and value.replace(UNKNOWN, "").strip(", ")))


def _test(test: Test, number: int, in_full: bool, is_featured: bool) -> Element:
    result, details, anchor = test.result, test.details, f"run-{number}-{test.result.name}"
    went_wrong = result.verdict in (Verdict.FAIL, Verdict.ERROR)
    heading = tag("span.title", badge(result.verdict.value), " ", tag("strong", result.name), " ",
                  tag("span.reason",
                      result.reason or details.summary or HOST_SUMMARIES.get(result.name)))
    soak = times.cycle_times(details.cycles)
    parts = [soak, *(tag("p", f"Failed on CPUs {cpus}", f", of core type {core}" * (core != "any"))
                     for core, cpus in details.failed_cpus.items())]
    if in_full or went_wrong:
        tables = evidence.register_tables(details)
        state = [*tables[:1], evidence.memory_map(details)]
        has_state = any(part is not None for part in state)
        parts += [tag("div.columns", *state) if has_state else None, evidence.hex_dumps(details),
                  folded("The registers of the other CPUs", tag("div.columns", *tables[1:]),
                         is_open=went_wrong) if tables[1:] else None,
                  times.timeline(details),
                  _log("The test's log", details.log,
                       is_open=result.verdict is Verdict.ERROR or not has_state)]
    if all(part is None for part in parts):
        return tag("div.test", tag("p.bare", heading), id=anchor)
    is_open = is_featured or soak is not None
    return tag("div.test", folded(heading, *parts, is_open=is_open), id=anchor)


def _log(heading: str, lines: list[str], is_open: bool = False) -> Element | None:
    return folded(heading, tag("pre.log", "\n".join(lines)), is_open=is_open) if lines else None


def _comparison(report: Report) -> Element:
    runs = [report.runs[number - 1] for number in report.shown]
    headings = [tag("a", f"Run {number}", href=f"#run-{number}") for number in report.shown]
    rows = [_comparison_row(each) for each in compare.table(runs)]
    if any(run.resume_us.count for run in runs):
        medians = (words.duration(run.resume_us.median) if run.resume_us.count else compare.ABSENT
                   for run in runs)
        rows.append(row([tag("th", "Median resume"), *medians]))
    return tag("div", table(["", *headings], rows, "comparison"),
               tag("p.hint", "Marked: what differs from the other runs."))


def _comparison_row(compared: compare.Row) -> Element:
    is_verdict = compared.kind in ("verdict", "test")
    name = {"test": compared.name, "finding": f"Finding: {compared.name}"}.get(
        compared.kind, title(compared.name))
    return row([tag("td" if compared.kind in ("test", "finding") else "th", name),
                *(tag("td" + ".marked" * marked,
                      badge(cell) if is_verdict and cell != compare.ABSENT else cell)
                  for cell, marked in zip(compared.cells, compared.marks))])
