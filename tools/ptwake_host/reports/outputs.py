"""The files that hold a report."""

from pathlib import Path

from ptwake_host.checks import kernels
from ptwake_host.log import traces
from ptwake_host.reports import document, junit
from ptwake_host.reports.overview import Report
from ptwake_host.reports.page import layout

PAGE = "report.html"
# Each gives its text in pieces, so that the whole is never in memory.
RENDERERS = {"results.json": document.pieces, "junit.xml": junit.pieces, PAGE: layout.pieces}
NAMES = tuple(RENDERERS)


def write(out: Path, report: Report) -> None:
    for name, render in RENDERERS.items():
        with (out / name).open("w", encoding="utf-8") as file:
            file.writelines(render(report))
    for number, _ in report.numbered:
        traces.save(report.whole(number).traces, out / report.place(number))
    kernels.keep(out, report.runs)
