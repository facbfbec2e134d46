"""S3 under a trace: ptwake beside Debian's Linux and perf, runs interleaved; and scan=all.

docs/reference/speed.md has the method.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from linux import guest
from ptwake_host import products
from ptwake_host.commands import image, run
from ptwake_host.log import ktap
from ptwake_host.vm import machine, qemu
from ptwake_host.vm.scratch import Scratch
from support.tpm import swtpm

SOONER_TARGET = 3.7
CYCLE_TARGET = 10
SCAN_TARGET = 0.9
LINEAR_LIMIT = 1.25
POLL_SECONDS = 0.01
GIB = 1 << 30
POST_FIRST, POST_WAKING_VECTOR = 0x10, 0x30

# ptwake has no mitigations and no disk to sync, and trusts the TSC; so Linux likewise.
LINUX_OPTIONS = ("iomem=relaxed", "mitigations=off", "tsc=reliable")
# One recording spans all the cycles, and a cycle starts only one program.
LINUX_SCRIPT = """
echo 0 >/sys/power/sync_on_suspend
head -c 4096 /dev/mem >page0
perf record -q -B -N --no-bpf-event -C 0 --aux-sample -c10000000 -e '{intel_pt//,cpu-clock}' -- \\
    sh -ec 'for n in %s; do
        echo 0 >/sys/class/rtc/rtc0/wakealarm
        echo +60 >/sys/class/rtc/rtc0/wakealarm
        echo mem >/sys/power/state
        if cmp -s -n 4096 page0 /dev/mem; then echo verdict: same; else echo verdict: changed; fi
    done'
dmesg | grep 'PM: suspend e'
"""


class Times(NamedTuple):
    """In seconds. The last two are medians over the cycles."""

    first_verdict: float
    cycle: float
    sleep_path: float


class FirmwareTimes(NamedTuple):
    boot: float
    wake: float


class Stopwatch:
    """Wakes a guest as soon as it sleeps, and times it by QEMU's own events."""

    def __init__(self, verdict: str = "") -> None:
        self._verdict = re.compile(verdict.encode(), re.MULTILINE)
        self._verdict_at = 0.0
        self.events: dict[str, list[float]] = defaultdict(list)

    def follow(self, running: machine.Machine, output: Path) -> None:
        for name, when in running.timed_events(POLL_SECONDS):
            self.events[name].append(when)
            if name == "SUSPEND":
                running.send("system_wakeup")
        if not self._verdict_at and self._verdict.search(output.read_bytes()):
            self._verdict_at = time.time()

    def to_verdict(self) -> float:
        if not self._verdict_at:
            sys.exit("a guest gave no verdict")
        return self._verdict_at - self.events["RESUME"][0]


def median_gap(starts: Sequence[float], ends: Sequence[float]) -> float:
    return statistics.median(end - start for start, end in zip(starts, ends, strict=True))


@contextmanager
def tpm_for(board: qemu.Board) -> Iterator[Sequence[str]]:
    """Without a TPM, OVMF waits 2 s for one at every wake."""
    if board.firmware != "uefi":
        yield ()
        return
    with tempfile.TemporaryDirectory() as folder, swtpm(Path(folder), "tpm-tis", "2.0") as tpm:
        yield tpm


def time_linux(board: qemu.Board, cycles: int) -> Times:
    """The clock of Linux's log stands still from the sleep until firmware has handed back."""
    watch = Stopwatch("^verdict: ")
    with tpm_for(board) as tpm:
        output = guest.run(LINUX_SCRIPT % " ".join(map(str, range(cycles))),
                           [*guest.pt_arguments(), *tpm], board=board,
                           kernel_options=LINUX_OPTIONS, follow=watch.follow)
    entries, exits = (list(map(float, re.findall(rf"([\d.]+)\] PM: suspend {word}", output)))
                      for word in ("entry", "exit"))
    if len(watch.events["WAKEUP"]) != cycles:
        sys.exit(f"{output}\nLinux did not sleep {cycles} times")
    return Times(watch.to_verdict(), median_gap(entries[:-1], entries[1:]),
                 median_gap(entries, exits))


def boot_ptwake(board: qemu.Board, options: Sequence[str], watch: Stopwatch,
                arguments: Sequence[str] = ()) -> str:
    """Return the log of a run that passed."""
    with Scratch() as scratch:
        stick, serial = scratch.file(), scratch.file()
        image.copy(products.product("ptwake.img"), stick, (*run.QEMU_OPTIONS, *options))
        command = [qemu.PROGRAM, *guest.pt_arguments(), *board.arguments(scratch),
                   *qemu.stick_arguments(stick), *arguments]
        deadline = time.monotonic() + guest.TIMEOUT_SECONDS
        with machine.start(command, serial, scratch) as running:
            while (running.exit_status() is None and time.monotonic() < deadline
                   and not re.search(rb"# end: status=\d+\s*\n\Z", _tail(serial))):
                watch.follow(running, serial)
            watch.follow(running, serial)
        log = serial.read_text(errors="replace")
    if "# end: status=0" not in log:
        sys.exit(f"{log}\nptwake did not pass")
    return log


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 64))
        return file.read()


def notes(key: str, log: str) -> list[dict[str, str]]:
    return [ktap.fields(line) for line in re.findall(rf"^# {key}: (.*)", log, re.MULTILINE)]


@contextmanager
def post_codes() -> Iterator[tuple[list[str], dict[int, list[float]]]]:
    """QEMU's arguments for a listener on port 0x80, and the times at which it heard each code."""
    reading, writing = os.pipe()
    heard: dict[int, list[float]] = defaultdict(list)

    def listen() -> None:
        while codes := os.read(reading, 64):
            for code in codes:
                heard[code].append(time.time())

    listener = threading.Thread(target=listen)
    listener.start()
    try:
        yield ["-chardev", f"file,id=post,path=/proc/{os.getpid()}/fd/{writing}",
               "-device", "isa-debugcon,iobase=0x80,chardev=post"], heard
    finally:
        os.close(writing)
        listener.join()
        os.close(reading)


def time_ptwake(board: qemu.Board, cycles: int, timings: str) -> tuple[Times, FirmwareTimes]:
    """The control sleeps first, and is the same experiment as Linux's."""
    watch = Stopwatch(r"^ok 1 suspend\.control-single")
    with post_codes() as (arguments, heard), tpm_for(board) as tpm:
        log = boot_ptwake(board, ["tests=suspend.snapshot-single", f"cycles={cycles}", "scan=low",
                                  "on_cpus=0", f"timings={timings}"], watch, [*arguments, *tpm])
    wakes, events = heard[POST_WAKING_VECTOR], watch.events
    records = notes("cycle", log)
    awake = statistics.median(int(cycle["awake_us"]) / 1e6 for cycle in records[1:])
    path = statistics.median((int(cycle["suspend_us"]) + int(cycle["resume_us"])) / 1e6
                             for cycle in records)
    return (Times(watch.to_verdict(), awake, path),
            FirmwareTimes(heard[POST_FIRST][0] - events["RESUME"][0],
                          median_gap(events["WAKEUP"], wakes)))


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def compare(board: qemu.Board, settings: argparse.Namespace) -> bool:
    runs = [(*time_ptwake(board, settings.cycles, settings.timings),
             time_linux(board, settings.cycles))
            for _ in range(settings.runs)]
    pairs = [(ours, theirs) for ours, _, theirs in runs]
    boot, wake = (statistics.median(firmware[n] for _, firmware, _ in runs) for n in (0, 1))
    print(f"\n{board.machine}, {board.firmware.upper()}: firmware and loader take "
          f"{boot * 1e3:.0f} ms to start ptwake, and a wake takes {wake * 1e3:.0f} ms")
    print(f"{'':39}{'ptwake':>9}{'Linux':>9}{'ratio':>7}{'worst':>7}  target")
    all_met = True
    for index, (what, target) in enumerate((("power-on to first verdict", SOONER_TARGET),
                                            ("cycle, less firmware and sleep", CYCLE_TARGET),
                                            ("the sleep path alone", CYCLE_TARGET))):
        ours, theirs = (statistics.median(pair[side][index] for pair in pairs) for side in (0, 1))
        worst = min(b[index] / a[index] for a, b in pairs)
        met = theirs / ours >= target
        all_met &= met
        print(f"{what + ', ms':39}{ours * 1e3:9.1f}{theirs * 1e3:9.1f}{theirs / ours:7.1f}"
              f"{worst:7.1f}  {target} {verdict(met)}", flush=True)
    return all_met


def time_scans(board: qemu.Board, sizes: Sequence[int]) -> bool:
    print(f"\n{'scan=all, GiB':14}{'CPUs':>5}{'check GiB/s':>13}{'read GiB/s':>12}{'share':>7}"
          "  target")
    rates: dict[str, list[float]] = {}
    all_met = True
    for size in sizes:
        log = boot_ptwake(replace(board, memory=f"{size}G"), ("tests=bench.scan",), Stopwatch())
        for scan in notes("scan", log):
            check, read = (int(scan["bytes"]) / GIB / (int(scan[key]) / 1e9)
                           for key in ("check_ns", "read_ns"))
            rates.setdefault(scan["cpus"], []).append(check)
            met = check / read >= SCAN_TARGET
            all_met &= met
            print(f"{size:13} {scan['cpus']:>5}{check:13.2f}{read:12.2f}{check / read:7.0%}"
                  f"  {SCAN_TARGET:.0%} {verdict(met)}", flush=True)
    for cpus, found in rates.items():
        growth = found[0] / min(found)
        all_met &= growth <= LINEAR_LIMIT
        print(f"CPUs {cpus}: a GiB takes at most {growth:.2f} times as long as with "
              f"{sizes[0]} GiB, limit {LINEAR_LIMIT} {verdict(growth <= LINEAR_LIMIT)}")
    return all_met


def count(text: str) -> int:
    if not 1 <= int(text) <= 200:
        raise argparse.ArgumentTypeError("must be from 1 to 200")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description="S3 under a trace, beside Linux; and scan=all")
    parser.add_argument("--smp", type=count, default=guest.BOARD.smp, help="CPUs")
    parser.add_argument("--runs", type=count, default=3, help="boots of each kernel")
    parser.add_argument("--cycles", type=count, default=10, help="sleeps in each boot; at least 2")
    parser.add_argument("--firmware", nargs="*", choices=qemu.DEFAULT_MACHINE,
                        default=["bios", "uefi"])
    parser.add_argument("--gib", nargs="*", type=count, default=[1, 4, 10],
                        help="sizes of RAM to scan; the host needs as much")
    parser.add_argument("--timings", choices=("summary", "all"), default="summary")
    settings = parser.parse_args()
    if settings.cycles < 2:
        parser.error("--cycles must be at least 2")
    board = replace(guest.BOARD, smp=settings.smp)
    print(subprocess.check_output([qemu.PROGRAM, "--version"], text=True).splitlines()[0])
    print(f"Emulation, {settings.smp} CPUs; medians of {settings.runs} runs")
    try:
        met = [compare(replace(board, firmware=name, machine=qemu.DEFAULT_MACHINE[name]), settings)
               for name in settings.firmware]
    except guest.GuestError as error:
        sys.exit(str(error))
    if settings.gib:
        met.append(time_scans(board, sorted(settings.gib)))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
