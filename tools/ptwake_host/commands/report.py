"""`ptwake report`: judge saved logs, compare them, and write the reports."""

import itertools
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from ptwake_host.checks import kernels
from ptwake_host.checks.decode import DecodeCheck
from ptwake_host.checks.witness import EmulatorLogCheck
from ptwake_host.commands import summary
from ptwake_host.log import capture, search
from ptwake_host.log.archives import Unpacker
from ptwake_host.log.ktap import END, HEADER
from ptwake_host.log.lines import printable
from ptwake_host.log.transcript import Transcript
from ptwake_host.reports import folder, text
from ptwake_host.reports.baseline import Baseline, compare, identity
from ptwake_host.reports.overview import MERGED_RUNS, Report
from ptwake_host.results.digest import Run
from ptwake_host.results.store import RunStore, outline
from ptwake_host.status import Status, UsageError, worst


def report(paths: Sequence[Path], baseline: Path | None, kernel: Path | None,
           out: Path | None) -> Status:
    # `ktap` takes each run's KTAP, one after another: none may be saved before all are read.
    with (Unpacker() as unpacker, tempfile.TemporaryFile("w+", encoding="utf-8") as ktap,
          tempfile.TemporaryFile() as spool):
        logs = list(dict.fromkeys(log for path in paths
                                  for log in search.find_logs(path, unpacker)))
        for image in (each for path in paths for each in search.disk_images(path)):
            summary.say(f"{printable(str(image))} was not read. {search.IMAGE_ADVICE}")
        baseline_logs = search.find_logs(baseline, unpacker) if baseline else []
        earlier = [run for log in baseline_logs for run in _read_baseline(log, unpacker.name(log))]
        if baseline and not earlier:
            raise UsageError(f"--baseline {baseline} holds no result to compare with")
        store = RunStore(spool)
        for log in logs:
            for run in _judge(log, unpacker.name(log), kernel, [ktap] if out else []):
                store.add(run)
        runs = store.outlines
        made = Report(runs, _compare(runs, earlier) if earlier else {}, store.load)
        if out:
            ktap.seek(0)
            _save(out, made, ktap, logs + baseline_logs)
        sys.stdout.writelines(text.pieces(made))
        sys.stdout.flush()
    if out:
        print(f"Report: {printable(str(out / folder.PAGE))}", flush=True)
    return made.status


def _judge(log: Path, source: str, kernel: Path | None,
           outputs: Sequence[IO[str]]) -> Iterator[Run]:
    """A raw log that `ptwake run` saved gets the same checks as it did then."""
    beside = log.with_name(folder.WRITE_LOG)
    write_log = beside if log.name == folder.SERIAL and beside.is_file() else None
    kept = kernels.near(log)

    def new_transcript() -> Transcript:
        emulator = [EmulatorLogCheck()] if write_log else []
        return Transcript(outputs, [*emulator, DecodeCheck(kernel, kept)])

    for transcript in capture.read_runs(log, new_transcript):
        yield transcript.finish(source, write_log=write_log)


def _read_baseline(log: Path, source: str) -> list[Run]:
    """Its traces are not decoded again: the kernel that made them may be long gone."""
    return [outline(transcript.finish(source))
            for transcript in capture.read_runs(log) if transcript.log.results]


def _compare(runs: list[Run], earlier: list[Run]) -> dict[int, Baseline]:
    """A run whose machine is not in the baseline is named, and the others are compared."""
    # Each machine's last run, and a whole one if it has any.
    latest = {identity(run): run for run in sorted(earlier, key=lambda run: not run.problem)}
    baselines = {}
    for number, run in enumerate(runs, 1):
        if chosen := earlier[0] if len(earlier) == 1 else latest.get(identity(run)):
            baselines[number] = compare(run, chosen)
        else:
            summary.say(f"the baseline has no run from {run.machine} ({run.source})")
    if not baselines:
        raise UsageError(f"--baseline holds {len(earlier)} runs, all from other machines")
    return baselines


def _save(out: Path, made: Report, ktap: IO[str], inputs: list[Path]) -> None:
    """A log that was read is never replaced."""
    target, is_lone = out / folder.RESULTS, len(made.runs) == 1
    is_in_place = is_lone and target.exists() and target.samefile(inputs[0])
    for log in inputs:
        if (log.resolve().is_relative_to((out / MERGED_RUNS).resolve())
                or not is_in_place and target.exists() and target.samefile(log)):
            raise UsageError(f"--out {out} would replace {log}, which is one of the logs: "
                             "name another folder")
    folder.prepare(out, *([] if is_in_place else [folder.RESULTS]))
    if not is_lone:
        _merge_ktap(made, target)
    for number, run in [] if is_in_place else made.numbered:
        _copy_ktap(ktap, run, out / made.place(number) / folder.RESULTS)
    folder.write_reports(out, made)


def _copy_ktap(source: IO[str], run: Run, path: Path) -> None:
    """Corrects the plan, which counts the host's checks twice if the log was judged before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    opening = list(itertools.islice(source, 2))
    with path.open("w", encoding="utf-8") as target:
        target.writelines(opening if run.problem else [f"{HEADER}\n1..{len(run.tests)}\n"])
        for line in source:
            target.write(line)
            if line.startswith(END):
                break


def _merge_ktap(made: Report, path: Path) -> None:
    """One document, since a parser that met several would judge only the first."""
    results = (replace(test.result, name=f"run{number}.{test.result.name}")
               for number, run in made.numbered for test in run.tests)
    lines = itertools.chain(
        [HEADER, f"1..{sum(len(run.tests) for run in made.runs)}", folder.MERGED_NOTE],
        (each.line(at) for at, each in enumerate(results, 1)),
        [f"{END}status={worst(*(run.status for run in made.runs)).value}"])
    with path.open("w", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines)
