"""The folder that --out names."""

from pathlib import Path

from . import traces
from .page import page
from .reports import document, junit
from .reports.report import Report
from .status import UsageError

RESULTS = "results.ktap"
SERIAL = "serial.log"
WRITE_LOG = "emulator.log"
PAGE = "report.html"
RENDERERS = {"results.json": document.render, "junit.xml": junit.render, PAGE: page.render}


def prepare(out: Path, *replaced: str) -> None:
    """Make the folder. Clear the reports and `replaced`, lest an earlier run's pass for ours."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        paths = [out / name for name in (*RENDERERS, *replaced)]
        for path in paths:
            if path.is_block_device():
                raise UsageError(f"{path} is a block device, and ptwake never writes to one")
        for path in paths:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"--out {out}: {error.strerror}") from None


def write_reports(out: Path, report: Report) -> None:
    for name, render in RENDERERS.items():
        (out / name).write_text(render(report), encoding="utf-8")
    traces.save([], out)
    for number, run in report.numbered:
        place = out if len(report.runs) == 1 else out / f"traces-of-run-{number}"
        if run.traces:
            place.mkdir(exist_ok=True)
        traces.save(run.traces, place)
