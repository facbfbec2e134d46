"""The folder that --out names."""

import shutil
from pathlib import Path

from ptwake_host.log import traces
from ptwake_host.reports import document, junit
from ptwake_host.reports.overview import MERGED_RUNS, Report
from ptwake_host.reports.page import layout
from ptwake_host.status import UsageError

RESULTS = "results.ktap"
SERIAL = "serial.log"
WRITE_LOG = "emulator.log"
PAGE = "report.html"
MERGED_NOTE = f"# merged: the log of each run is in {MERGED_RUNS}"
RENDERERS = {"results.json": document.render, "junit.xml": junit.render, PAGE: layout.render}


def prepare(out: Path, *replaced: str) -> None:
    """Make the folder. Delete the reports and `replaced`, so that no old result stays."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        paths = [out / name for name in (*RENDERERS, *replaced)]
        for path in paths:
            if path.is_block_device():
                raise UsageError(f"{path} is a block device, and ptwake never writes to one")
        for path in paths:
            path.unlink(missing_ok=True)
        if (out / MERGED_RUNS).is_dir():
            shutil.rmtree(out / MERGED_RUNS)
    except OSError as error:
        raise UsageError(f"--out {out}: {error.strerror or error}") from None


def write_reports(out: Path, report: Report) -> None:
    for name, render in RENDERERS.items():
        (out / name).write_text(render(report), encoding="utf-8")
    traces.save([], out)
    for number, run in report.numbered:
        traces.save(run.traces, out / report.place(number))
