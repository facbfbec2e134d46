"""host.decode: libipt must follow each trace through the kernel's own code."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ptwake_host import products
from ptwake_host.checks.host_check import Evidence, HostCheck
from ptwake_host.log.ktap import Result, Verdict
from ptwake_host.log.traces import Trace
from ptwake_host.status import CommandError

NAME = "host.decode"
DEADLINE_SECONDS = 120
# ptdecode's exit statuses for a trace that it has read, be it good or bad.
_READ = (0, 1)
_STEPS_SHOWN = 8

View = Literal["packets", "events", "path"]
Complaint = tuple[Verdict, str]


class DecodeCheck(HostCheck):
    def __init__(self, kernel: Path | None = None) -> None:
        """`kernel` is the ELF file of the kernel that ran, if that is not the one built here."""
        self._kernel = kernel

    def judge(self, evidence: Evidence) -> Result:
        found = [(Verdict.ERROR, problem) for problem in evidence.traces.problems()]
        if not found and not evidence.traces.traces:
            return Result(NAME, Verdict.SKIP, "the log holds no trace")
        for trace in evidence.traces.traces:
            try:
                found += [(verdict, f"{trace}: {why}")
                          for verdict, why in complaints(trace, self._kernel)]
            except CommandError as error:
                found.append((Verdict.ERROR, f"{trace}: {error}"))
        if not found and evidence.traces.left_out:
            return Result(NAME, Verdict.SKIP, f"{evidence.traces.left_out} left out by traces_kib; "
                                              f"the {len(evidence.traces.traces)} sent are good")
        if not found:
            return Result(NAME, Verdict.PASS)
        verdict, why = min(found, key=lambda complaint: complaint[0] is not Verdict.FAIL)
        others = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        return Result(NAME, verdict, why + others)


def listing(trace: Trace, view: View, kernel: Path | None = None) -> str:
    """What ptdecode prints. Raises CommandError if it cannot read the trace at all."""
    command = [str(products.product("ptdecode")), view]
    if view != "packets":
        command += [f"--kernel={kernel or products.product('ptwake.elf')}",
                    f"--checksum={trace.kernel}", *(f"--filter={each}" for each in trace.filters)]
        if trace.tolerate_errata:
            command.append(f"--errata={trace.model}")
    if view == "events" and trace.waypoints:
        command.append(f"--waypoints={trace.waypoints}")
    try:
        done = subprocess.run(command, input=trace.data, capture_output=True,
                              timeout=DEADLINE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CommandError(f"cannot run ptdecode: {error}") from None
    if done.returncode not in _READ:
        raise CommandError(done.stderr.decode(errors="replace").strip()
                           or f"ptdecode ended with status {done.returncode}")
    return done.stdout.decode(errors="replace")


@dataclass(frozen=True)
class _Flow:
    instructions: int
    errors: list[str]
    stretches: list[str]  # of the path, with an overflow between each two


def _follow(trace: Trace, kernel: Path | None) -> _Flow:
    instructions, errors, stretches = 0, [], [""]
    for line in listing(trace, "events", kernel).splitlines():
        word, _, fields = line.partition(" ")
        if word == "waypoint":
            stretches[-1] += f"{int(fields.removeprefix('number=')):x}"
        elif word == "overflow":
            stretches.append("")
        elif word == "error":
            errors.append(fields)
        elif word == "total":
            instructions = int(fields.removeprefix("instructions="))
    return _Flow(instructions, errors, stretches)


def complaints(trace: Trace, kernel: Path | None = None) -> Iterator[Complaint]:
    """Why this trace is wrong, or cannot be judged."""
    flow = _follow(trace, kernel)
    if flow.errors:
        offset, place, message = flow.errors[0].split(" ", 2)
        yield Verdict.FAIL, (f"libipt stops at byte {offset.removeprefix('offset=')}, after "
                             f"{place.removeprefix('at=')}: {message}")
        return
    sides = {"": flow.instructions}
    if trace.sleep_at is not None:
        before = _follow(replace(trace, data=trace.data[:trace.sleep_at]), kernel).instructions
        sides = {" before the sleep": before, " after the wake": flow.instructions - before}
    for side, count in sides.items():
        if count < trace.least_instructions:
            yield Verdict.ERROR, (f"only {count} instructions were decoded{side}, where "
                                  f"{trace.least_instructions} are needed")
    if trace.path and flow.instructions:
        lost_start, lost_end = [""] * trace.mid_stream, [""] * trace.cut_short
        if difference := path_difference(trace.path, lost_start + flow.stretches + lost_end):
            yield Verdict.FAIL, f"wrong path: {difference}"
        elif not any(flow.stretches):
            yield Verdict.ERROR, "no step of the known path was decoded"


def path_difference(taken: str, stretches: Sequence[str]) -> str:
    """How `taken` differs from `stretches` with any steps between them, or "" if it does not."""
    first, *later = stretches
    at = len(os.path.commonprefix([taken, first]))
    if at < len(first) or (not later and at < len(taken)):
        return (f"from step {at} the code ran {taken[at:at + _STEPS_SHOWN] or 'no further'}, "
                f"and the trace says {first[at:at + _STEPS_SHOWN] or 'no more'}")
    for number, stretch in enumerate(later, 1):
        start = taken.find(stretch, at)
        if start < 0:
            return (f"after a gap the trace has {len(stretch)} steps, from "
                    f"{stretch[:_STEPS_SHOWN]}, that the code did not run after step {at}")
        if number == len(later) and not taken.endswith(stretch):
            return "the trace ends before the path does"
        at = start + len(stretch)
    return ""
