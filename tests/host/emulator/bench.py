"""What the emulator costs: one workload in QEMU with and without it, runs interleaved."""

import resource
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

from emulator import harness
from emulator.harness import BRANCHES, MTC, MTC_EVERY_8, OS, TRACE_EN, TSC

ROUNDS = 150_000
REPEATS = 5
TRACING = TRACE_EN | OS | BRANCHES
TRIGGER_EN = 4


class Case(NamedTuple):
    name: str
    limit: float | None  # of its time over the first case's
    plugin: bool = True
    ctl: int = 0
    before: int = 0


class Seconds(NamedTuple):
    cpu: float
    wall: float


CASES = [
    Case("no plugin", None, plugin=False),
    Case("not tracing", 1.1),
    Case("not tracing, after a trace", 1.3, before=TRACING),
    Case("tracing", 2, ctl=TRACING),
    Case("tracing with TSC and MTC", 3, ctl=TRACING | TSC | MTC | MTC_EVERY_8),
]


def now() -> Seconds:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Seconds(usage.ru_utime + usage.ru_stime, time.monotonic())


def measure(case: Case, rounds: int) -> tuple[Seconds, int]:
    """The time of one whole run of QEMU, and the workload's checksum."""
    arguments = {"rounds": rounds, "ctl": case.ctl, "before": case.before}
    plugin: list[str | Path] = ["-plugin", harness.PLUGIN] if case.plugin else []
    command = harness.qemu_command("skylake", "bench", arguments) + plugin
    start = now()
    reports = harness.run_guest(command)
    end = now()
    if bool(reports["status"][0] & TRIGGER_EN) != bool(case.ctl):
        sys.exit(f"{case.name}: STATUS is {reports['status'][0]:#x} after the workload")
    return Seconds(end.cpu - start.cpu, end.wall - start.wall), reports["sum"][0]


def main() -> int:
    samples: dict[Case, list[Seconds]] = {case: [] for case in CASES}
    checksums = set()
    for _ in range(REPEATS):
        for case in CASES:
            boot, _ = measure(case, 0)
            whole, checksum = measure(case, ROUNDS)
            samples[case].append(Seconds(whole.cpu - boot.cpu, whole.wall - boot.wall))
            checksums.add(checksum)
    if len(checksums) != 1:
        sys.exit("the workload's result differs between runs")

    medians = {case: Seconds(statistics.median(run.cpu for run in runs),
                             statistics.median(run.wall for run in runs))
               for case, runs in samples.items()}
    plain = medians[CASES[0]]
    print(harness.output(harness.QEMU, "--version").splitlines()[0])
    print(f"{ROUNDS} rounds, less the time to boot; medians of {REPEATS} runs")
    print(f"{'':28}{'CPU s':>7}{'ratio':>7}{'wall s':>8}{'ratio':>7}  limit (CPU)")
    missed = False
    for case, median in medians.items():
        ratio = median.cpu / plain.cpu
        over = case.limit is not None and ratio > case.limit
        missed |= over
        verdict = f"  {case.limit} {'MISSED' if over else 'met'}" if case.limit else ""
        print(f"{case.name:28}{median.cpu:7.2f}{ratio:7.2f}"
              f"{median.wall:8.2f}{median.wall / plain.wall:7.2f}{verdict}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
