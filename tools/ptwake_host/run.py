"""`ptwake run`: boot a throwaway copy of the image in QEMU, and judge the run."""

import re
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

from . import catalog, image, machine, products, qemu, summary
from .checks import HostCheck
from .scratch import Scratch
from .signals import Interrupted
from .status import Status, UsageError
from .transcript import Transcript
from .watch import Limits, watch
from .witness import EmulatorLogCheck

HOST_CHECKS: list[Callable[[], HostCheck]] = [EmulatorLogCheck]

# The kernel's own defaults suit a real machine.
QEMU_OPTIONS = ("sleep=2", "awake=0")
KERNEL_SLEEP_SECONDS = 15
# How long a machine that is awake may print nothing.
SILENCE_SECONDS = 90.0

RESULTS_FILE = "results.ktap"
SERIAL_FILE = "serial.log"
WRITE_LOG_FILE = "emulator.log"


@dataclass(frozen=True)
class Request:
    cpu: qemu.Cpu
    board: qemu.Board
    options: tuple[str, ...]
    image: Path | None
    program: str
    qemu_arguments: tuple[str, ...]
    wake_now: bool
    timeout: float | None
    out: Path | None


def run(request: Request) -> Status:
    with Scratch() as scratch:
        stick, serial = scratch.file(), scratch.file()
        write_log = scratch.file() if request.cpu.has_pt else None
        cpu_arguments = request.cpu.arguments(write_log)
        config = _prepare_stick(request, stick)
        command = [products.program(request.program, "qemu-system-x86"), *cpu_arguments,
                   *request.board.arguments(scratch), *qemu.stick_arguments(stick),
                   *request.qemu_arguments]
        outputs = [sys.stdout]
        if request.out:
            outputs.insert(0, _open_out(request.out, serial, write_log, scratch))
        transcript = Transcript(outputs, [check() for check in HOST_CHECKS])
        limits = Limits(request.timeout, SILENCE_SECONDS + _sleep_seconds(config),
                        qemu.RESETS_PER_REBOOT[request.board.firmware])

        summary.say(f"booting in QEMU: {request.board.machine}, {request.board.firmware.upper()}, "
                    f"CPU {request.cpu.profile}")
        started = time.monotonic()
        try:
            with machine.start(command, serial, scratch) as running, serial.open("rb") as port:
                mishap = watch(running, port, transcript, limits, request.wake_now)
        except Interrupted as interruption:
            with suppress(OSError):
                transcript.finish(str(interruption), write_log)
            raise
        status = transcript.finish(mishap, write_log)
    summary.conclude(transcript, status, time.monotonic() - started)
    return status


def _prepare_stick(request: Request, stick: Path) -> bytes:
    """Check the options and fill `stick`. Return its ptwake.cfg."""
    if request.image and not request.image.is_file():
        raise UsageError(f"--image {request.image} is not a file")
    options = request.options if request.image else QEMU_OPTIONS + request.options
    if options:
        catalog.check_options(options)
    return image.copy(request.image or products.product("ptwake.img"), stick, options)


def _sleep_seconds(config: bytes) -> int:
    values = re.findall(rb"^[^#\n]*?\bsleep\s*=\s*(\d{1,9})\b", config, re.I | re.M)
    return int(values[-1]) if values else KERNEL_SLEEP_SECONDS


def _open_out(out: Path, serial: Path, write_log: Path | None, scratch: Scratch) -> TextIO:
    """Open the results file, and have the raw logs saved beside it however the run ends."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        results = scratch.enter_context((out / RESULTS_FILE).open("w", encoding="utf-8"))
    except OSError as error:
        raise UsageError(f"--out {out}: {error.strerror}") from None
    for source, name in ((serial, SERIAL_FILE), (write_log, WRITE_LOG_FILE)):
        (out / name).unlink(missing_ok=True)  # An earlier run's must not pass for this one's.
        if source:
            scratch.callback(partial(shutil.copyfile, source, out / name))
    return results
