"""`ptwake report`: judge saved logs, compare them, and write the reports."""

import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from . import capture, folder
from .decode import DecodeCheck
from .ktap import END, HEADER
from .lines import printable
from .record.run import Run
from .reports import compare, text
from .reports.report import Report
from .status import Status, UsageError
from .transcript import Transcript


def report(paths: Sequence[Path], baseline: Path | None, kernel: Path | None,
           out: Path | None) -> Status:
    logs = list(dict.fromkeys(log for path in paths for log in capture.find_logs(path)))
    earlier = _read_baseline(baseline) if baseline else []
    runs: list[Run] = []
    # Only a lone run's KTAP is saved whole, and none may be saved before all are read.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as first_ktap:
        def new_transcript() -> Transcript:
            return Transcript([first_ktap] if out and not runs else [], [DecodeCheck(kernel)])

        for log in logs:
            for transcript in capture.read_runs(log, new_transcript):
                runs.append(transcript.finish(printable(str(log))))
        made = Report(runs, {number: compare.against(run, earlier)
                             for number, run in enumerate(runs, 1) if earlier})
        if out:
            _save(out, made, first_ktap, logs, capture.find_logs(baseline) if baseline else [])
    print(text.render(made), flush=True)
    if out:
        print(f"Report: {printable(str(out / folder.PAGE))}", flush=True)
    return made.status


def _read_baseline(path: Path) -> list[Run]:
    """Its traces are not decoded again: the kernel that made them may be long gone."""
    runs = [transcript.finish(printable(str(log))) for log in capture.find_logs(path)
            for transcript in capture.read_runs(log, lambda: Transcript([], []))
            if transcript.log.results]
    if not runs:
        raise UsageError(f"--baseline {path} holds no result to compare with")
    return runs


def _save(out: Path, made: Report, first_ktap: IO[str], logs: list[Path],
          baseline_logs: list[Path]) -> None:
    """A log that was read is never replaced."""
    target = out / folder.RESULTS
    is_input = target.exists() and any(map(target.samefile, logs + baseline_logs))
    if is_input and (len(made.runs) > 1 or not target.samefile(logs[0])):
        raise UsageError(f"--out {out} would replace {target}, which is one of the logs: "
                         "name another folder")
    folder.prepare(out, *([] if is_input else [folder.RESULTS]))
    if not is_input:
        with target.open("w", encoding="utf-8") as file:
            if len(made.runs) == 1:
                _copy_ktap(first_ktap, made.runs[0], file)
            else:
                _merge_ktap(made, file)
    folder.write_reports(out, made)


def _copy_ktap(source: IO[str], run: Run, target: IO[str]) -> None:
    """The plan allowed for the host's checks, but a log that was judged before has them."""
    source.seek(0)
    opening = list(itertools.islice(source, 2))
    target.writelines(opening if run.problem else [f"{HEADER}\n1..{len(run.tests)}\n"])
    target.writelines(source)


def _merge_ktap(made: Report, target: IO[str]) -> None:
    """One document, since a parser that met several would judge only the first."""
    results = [replace(test.result, name=f"run{number}.{test.result.name}")
               for number, run in made.numbered for test in run.tests]
    print(HEADER, f"1..{len(results)}", *(each.line(at) for at, each in enumerate(results, 1)),
          f"{END}status={made.status.value}", sep="\n", file=target)
