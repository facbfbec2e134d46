"""`ptwake decode`: list the packets or the path of saved traces."""

import re
from dataclasses import replace
from pathlib import Path

from ptwake_host.checks import decode, kernels
from ptwake_host.commands import summary
from ptwake_host.log import capture, search
from ptwake_host.log.archives import Unpacker
from ptwake_host.log.traces import Trace
from ptwake_host.reports import folder
from ptwake_host.status import CommandError, Status, UsageError, worst

TRACE_SUFFIX = ".pt"
_ERROR_LINE = re.compile(r"^(?:[0-9a-f]+ error:|error) ", re.MULTILINE)


def list_traces(source: Path, view: decode.View, number: int | None, kernel: Path | None) -> Status:
    """`source` is a log, a folder of logs, or a trace that --out saved beside its log."""
    is_trace = source.suffix == TRACE_SUFFIX
    if is_trace and not source.is_file():
        raise UsageError(f"{source} is not a file")
    if is_trace and not source.with_name(folder.RESULTS).is_file():
        raise UsageError(f"{source} has no {folder.RESULTS} beside it, to say how it was made: "
                         "name the log that it came from")
    with Unpacker() as unpacker:
        logs = search.find_logs(source.with_name(folder.RESULTS) if is_trace else source, unpacker)
        return _list(source, logs, view, number, kernel)


def _list(source: Path, logs: list[Path], view: decode.View, number: int | None,
          kernel: Path | None) -> Status:
    is_trace = source.suffix == TRACE_SUFFIX
    found = [transcript.traces for log in logs for transcript in capture.read_runs(log)]
    problems = [problem for each in found for problem in each.problems()]
    for problem in problems:
        summary.say(problem)
    every = [trace for each in found for trace in each.traces]
    chosen = [trace for trace in every if number in (None, trace.id)
              and (not is_trace or trace.file_name == source.name)]
    if not chosen:
        if problems:
            return Status.ERROR
        raise UsageError(f"{source} has no such trace; its log holds "
                         + (", ".join(map(str, every)) or "none"))
    if is_trace:
        chosen = [replace(chosen[0], data=source.read_bytes())]
    check = decode.DecodeCheck(kernel, [elf for log in logs for elf in kernels.near(log)])
    return worst(Status.ERROR if problems else Status.PASSED,
                 *(_print(trace, view, check.kernel_for(trace)) for trace in chosen))


def _print(trace: Trace, view: decode.View, kernel: Path | None) -> Status:
    if view != "packets" and not kernel:
        raise CommandError(f"the path of {trace} needs its kernel: {decode.no_kernel(trace)}")
    text = decode.listing(trace, view, kernel)
    print(f"# {trace}, {len(trace.data)} bytes", text, sep="\n", end="", flush=True)
    if _ERROR_LINE.search(text):
        return Status.FAILED
    if not text or text == "total instructions=0\n":
        summary.say(f"{trace} " + ("has no PSB to start a path from; without --path its packets "
                                   "are listed" if text and trace.data else "holds no packet"))
        return Status.ERROR
    return Status.PASSED
