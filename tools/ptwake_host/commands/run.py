"""`ptwake run`: boot a throwaway copy of the image in QEMU, and judge the run."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ptwake_host import catalog, products
from ptwake_host.checks.decode import DecodeCheck
from ptwake_host.checks.witness import EmulatorLogCheck
from ptwake_host.commands import image, summary
from ptwake_host.commands.live import Session
from ptwake_host.reports import folder
from ptwake_host.status import Status, UsageError
from ptwake_host.vm import machine, qemu
from ptwake_host.vm.scratch import Scratch
from ptwake_host.vm.watch import Limits, watch

# These replace the kernel's defaults, which suit a real machine.
QEMU_OPTIONS = ("sleep=2", "awake=0", "menu=0", "record=off")


@dataclass(frozen=True)
class Request:
    cpu: qemu.Cpu
    board: qemu.Board
    options: tuple[str, ...]
    image: Path | None
    kernel: Path | None
    program: str
    qemu_arguments: tuple[str, ...]
    wake_now: bool
    timeout: float | None
    out: Path | None


def run(request: Request) -> Status:
    board = request.board
    source = f"QEMU: {board.machine}, {board.firmware.upper()}, CPU {request.cpu.profile}"
    with Scratch() as scratch:
        stick, serial = scratch.file(), scratch.file()
        write_log = scratch.file() if request.cpu.has_pt else None
        cpu_arguments = request.cpu.arguments(write_log)
        _prepare_stick(request, stick)
        command = [products.program(request.program, "qemu-system-x86"), *cpu_arguments,
                   *board.arguments(scratch), *qemu.stick_arguments(stick),
                   *request.qemu_arguments]
        limits = Limits(request.timeout, qemu.RESETS_PER_REBOOT[board.firmware])

        def follow(session: Session) -> str:
            summary.say(f"booting in {source}")
            with machine.start(command, serial, scratch) as running, serial.open("rb") as port:
                return watch(running, port, session, limits, request.wake_now)

        checks = (EmulatorLogCheck(), DecodeCheck(request.kernel))
        with Session(source, checks, request.out, write_log) as session:
            # The raw logs are saved however the run ends.
            for raw, name in ((serial, folder.SERIAL), (write_log, folder.WRITE_LOG)):
                if raw and request.out:
                    session.callback(partial(shutil.copyfile, raw, request.out / name))
            status = session.judge(follow)
    return status


def _prepare_stick(request: Request, stick: Path) -> None:
    if request.image and not request.image.is_file():
        raise UsageError(f"--image {request.image} is not a file")
    options = request.options if request.image else QEMU_OPTIONS + request.options
    if options:
        catalog.check_options(options)
    image.copy(request.image or products.product("ptwake.img"), stick, options)
