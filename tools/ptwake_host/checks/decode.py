"""host.decode: libipt must follow each trace through the kernel's own code."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ptwake_host import products
from ptwake_host.checks import kernels
from ptwake_host.checks.host_check import Evidence, HostCheck
from ptwake_host.log.ktap import DECODE_RESULT, NOT_DECODED, Result, Verdict
from ptwake_host.log.traces import Trace
from ptwake_host.status import CommandError

DEADLINE_SECONDS = 120
# ptdecode's exit statuses for a trace that it has read, be it good or bad.
_READ = (0, 1)
_STEPS_SHOWN = 8
_PSB = b"\x02\x82" * 8
_BAD_PACKET = re.compile(r"^([0-9a-f]+) error: (.*)", re.MULTILINE)

View = Literal["packets", "events", "path"]
Complaint = tuple[Verdict, str]


class DecodeCheck(HostCheck):
    name = DECODE_RESULT

    def __init__(self, kernel: Path | None = None, also: Sequence[Path] = ()) -> None:
        """`kernel` is the ELF file that the user says ran. Without it, `also` are those to try."""
        self._kernel, self._candidates = kernel, also

    def kernel_for(self, trace: Trace) -> Path | None:
        return self._kernel or kernels.find(trace.build, self._candidates)

    def kernels(self, evidence: Evidence) -> list[Path]:
        candidates = [*filter(None, [self._kernel]), *self._candidates]
        builds = {trace.build for trace in evidence.traces.traces}
        return [elf for build in builds if (elf := kernels.find(build, candidates))]

    def judge(self, evidence: Evidence) -> Result:
        traces, left_out = evidence.traces.traces, evidence.traces.left_out
        found = [(Verdict.ERROR, problem) for problem in evidence.traces.problems()]
        skipped = "" if traces else "the log holds no trace"
        if traces and left_out:
            skipped = f"{left_out} left out by traces_kib; the {len(traces)} sent are good"
        for trace in traces:
            try:
                kernel = self.kernel_for(trace)
                found += [(verdict, f"{trace}: {why}") for verdict, why in
                          (_complaints(trace, kernel) if kernel else _packet_complaints(trace))]
                if not kernel:
                    skipped = f"{NOT_DECODED}, though their packets are sound: {no_kernel(trace)}"
            except CommandError as error:
                found.append((Verdict.ERROR, f"{trace}: {error}"))
        if not found:
            return Result(self.name, Verdict.SKIP if skipped else Verdict.PASS, skipped)
        verdict, why = min(found, key=lambda complaint: complaint[0] is not Verdict.FAIL)
        others = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        return Result(self.name, verdict, why + others)


def no_kernel(trace: Trace) -> str:
    return (f"name the ptwake.elf of build {trace.build:#010x} with --kernel; the stick that ran "
            "has it in boot/")


def listing(trace: Trace, view: View, kernel: Path | None = None) -> str:
    """What ptdecode prints. Raises CommandError if it cannot read the trace at all."""
    command = [str(products.product("ptdecode")), view,
               f"--{'errata' if trace.tolerate_errata else 'measured'}={trace.model}"]
    if view != "packets":
        command += [f"--kernel={kernel}", f"--checksum={trace.build:#010x}",
                    *(f"--filter={each}" for each in trace.filters)]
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


def _follow(trace: Trace, kernel: Path) -> _Flow:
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


def _packet_complaints(trace: Trace) -> Iterator[Complaint]:
    """What can be said without the kernel's code."""
    if _PSB not in trace.data:
        if trace.least_instructions:
            yield Verdict.ERROR, "it has no PSB, so no decoder could follow it"
    elif bad := _BAD_PACKET.search(listing(trace, "packets")):
        yield Verdict.FAIL, f"libipt stops at byte {int(bad[1], 16):#x}: {bad[2]}"


def _complaints(trace: Trace, kernel: Path) -> Iterator[Complaint]:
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
