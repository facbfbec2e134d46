"""ptwake's futex benchmarks beside `perf bench futex` on Debian's Linux, runs interleaved."""

import argparse
import re
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from linux import guest
from ptwake_host import products
from ptwake_host.log import ktap
from ptwake_host.vm import qemu

MEMORY = "2G"
FEW, MANY = 100, 1000
RATIO_TARGET, LOCK_PI_TARGET = 2.8, 4
GROWTH_LIMIT = 2
LINUX_TIMEOUT_SECONDS = 3600

# What slows Linux here and ptwake does not have is switched off, unless --stock is given.
LINUX_OPTIONS = ("mitigations=off", "tsc=reliable")
LINUX_SET_UP = ("echo 1 >/proc/$$/timerslack_ns", "ulimit -s 256",
                "mount -t debugfs debug /sys/kernel/debug",
                "echo NO_WAKEUP_PREEMPTION >/sys/kernel/debug/sched/features")

_PERF_RATE = re.compile(r"^Averaged (\d+) operations/sec", re.MULTILINE)
_PERF_TIME = re.compile(r"^(?:Wokeup|Requeued|Avg) .* in ([\d.]+) ms \(", re.MULTILINE)


class Case(NamedTuple):
    name: str
    threads: int
    target: float  # how many times as fast as Linux
    wakers: int = 0

    @property
    def is_rate(self) -> bool:
        return self.name in ("hash", "lock-pi")


Figures = dict[Case, float]


def cases(cpus: int) -> list[Case]:
    few, many = (count - count % cpus for count in (FEW, MANY))
    return [Case("hash", cpus, RATIO_TARGET), Case("lock-pi", cpus, LOCK_PI_TARGET),
            *(Case(name, threads, RATIO_TARGET, cpus) for threads in (few, many)
              for name in ("wake", "wake-parallel", "requeue"))]


def measure_linux(wanted: Sequence[Case], settings: argparse.Namespace) -> Figures:
    lines = [] if settings.stock else list(LINUX_SET_UP)
    for case in wanted:
        words = ["perf bench --repeat", settings.repeat, "futex", case.name, "--silent",
                 "--threads", case.threads, "--mlockall" * settings.mlockall,
                 "--shared" * settings.shared]
        words += ["--runtime", settings.runtime] * case.is_rate
        words += ["--nwakers", case.wakers] * (case.name == "wake-parallel")
        lines += ["echo ===", " ".join(map(str, words))]
    output = guest.run("\n".join(lines), guest.pt_arguments("--cpu", "none"),
                       board=replace(guest.BOARD, smp=settings.smp, memory=MEMORY),
                       kernel_options=() if settings.stock else LINUX_OPTIONS,
                       timeout=LINUX_TIMEOUT_SECONDS)
    figures = {}
    for case, text in zip(wanted, output.split("===\n")[1:], strict=True):
        found = (_PERF_RATE if case.is_rate else _PERF_TIME).search(text)
        if found is None or "couldn't" in text:
            raise guest.GuestError(f"perf gave no clean result for {case.name}:\n{text}")
        figures[case] = float(found[1])
    return figures


def measure_ptwake(wanted: Sequence[Case], settings: argparse.Namespace) -> Figures:
    figures = {}
    for threads, wakers in dict.fromkeys((case.threads, case.wakers) for case in wanted):
        group = {f"futex-{case.name}": case for case in wanted
                 if (case.threads, case.wakers) == (threads, wakers)}
        done = subprocess.run(
            [sys.executable, str(products.ROOT / "tools/ptwake"), "run", "--cpu", "none",
             "--firmware", guest.BOARD.firmware, "--machine", guest.BOARD.machine,
             "--smp", str(settings.smp), "--mem", MEMORY,
             "tests=" + ",".join(f"bench.{name}" for name in group), "silent=1",
             f"threads={threads}", f"nwakers={wakers}",
             *(f"{name}={getattr(settings, name):d}"
               for name in ("runtime", "repeat", "mlockall", "shared"))],
            capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        for line in re.findall(r"^# bench: (.*)", done.stdout, re.MULTILINE):
            result = ktap.fields(line)
            figures[group[result["name"]]] = float(result["mean"])
    return figures


def speedup(case: Case, ours: float, theirs: float) -> float:
    return ours / theirs if case.is_rate else theirs / ours


def median(runs: Sequence[Figures], case: Case) -> float:
    return statistics.median(run[case] for run in runs)


def print_ratios(ours: Sequence[Figures], theirs: Sequence[Figures]) -> bool:
    """Return whether every target is met."""
    print(f"{'':15}{'threads':>8}{'ptwake':>12}{'Linux':>12}{'':6}{'ratio':>7}{'worst':>7}  target")
    all_met = True
    for case in theirs[0]:
        pair = median(ours, case), median(theirs, case)
        ratio = speedup(case, *pair)
        worst = min(speedup(case, a[case], b[case]) for a, b in zip(ours, theirs))
        digits, unit = (0, "ops/s") if case.is_rate else (4, "ms")
        all_met &= ratio >= case.target
        print(f"{case.name:15}{case.threads:8}{pair[0]:12.{digits}f}{pair[1]:12.{digits}f} {unit:5}"
              f"{ratio:7.1f}{worst:7.1f}  {case.target} {verdict(ratio >= case.target)}")
    return all_met


def print_growth(ours: Sequence[Figures]) -> bool:
    """Return whether the cost for each thread grows by less than the limit."""
    all_met = True
    for name in dict.fromkeys(case.name for case in ours[0] if not case.is_rate):
        few, many = sorted(case for case in ours[0] if case.name == name)
        wakers = few.wakers if name == "wake-parallel" else 1
        low, high = (median(ours, case) * 1e6 * wakers / case.threads for case in (few, many))
        met = high / low < GROWTH_LIMIT
        all_met &= met
        print(f"{name}: {low:.0f} ns a thread with {few.threads}, {high:.0f} with {many.threads}: "
              f"{high / low:.2f} times, limit {GROWTH_LIMIT} {verdict(met)}")
    return all_met


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def count(text: str) -> int:
    if not 1 <= int(text) <= FEW:
        raise argparse.ArgumentTypeError(f"must be from 1 to {FEW}")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smp", type=count, default=guest.BOARD.smp, help="CPUs")
    parser.add_argument("--runs", type=count, default=3, help="boots of each kernel")
    parser.add_argument("--runtime", type=count, default=3, help="seconds, for hash and lock-pi")
    parser.add_argument("--repeat", type=count, default=10, help="rounds, for the others")
    parser.add_argument("--mlockall", action="store_true")
    parser.add_argument("--shared", action="store_true")
    parser.add_argument("--many", action="store_true",
                        help=f"run Linux with {MANY} threads too, which takes seconds a round")
    parser.add_argument("--stock", action="store_true", help="leave Linux as Debian sets it up")
    settings = parser.parse_args()
    wanted = cases(settings.smp)
    compared = [case for case in wanted if case.threads <= FEW or settings.many]
    ours, theirs = [], []
    for run in range(settings.runs):
        print(f"run {run + 1} of {settings.runs}", file=sys.stderr)
        ours.append(measure_ptwake(wanted, settings))
        try:
            theirs.append(measure_linux(compared, settings))
        except guest.GuestError as error:
            sys.exit(str(error))
    print(subprocess.check_output([qemu.PROGRAM, "--version"], text=True).splitlines()[0])
    print(f"Emulation, {settings.smp} CPUs; medians of {settings.runs} runs")
    return int(not all([print_ratios(ours, theirs), print_growth(ours)]))


if __name__ == "__main__":
    sys.exit(main())
