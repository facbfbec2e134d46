"""`ptwake run`: boot a throwaway copy of the image in QEMU, and judge the run."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from ptwake_host import catalog, products
from ptwake_host.checks.decode import DecodeCheck
from ptwake_host.checks.witness import EmulatorLogCheck
from ptwake_host.commands import image, summary
from ptwake_host.commands.live import Output, Session
from ptwake_host.status import Status, UsageError
from ptwake_host.vm import machine, qemu, silence
from ptwake_host.vm.cpu import Cpu
from ptwake_host.vm.scratch import Scratch
from ptwake_host.vm.watch import IN_S4, Limits, watch

# These replace the kernel's defaults, which suit a real machine.
QEMU_OPTIONS = ("sleep=2", "awake=0", "menu=0", "record=off")
_MAY_USE_S4 = re.compile(r'\bstate *= *"?(s4|auto)', re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    cpu: Cpu
    board: qemu.Board
    options: tuple[str, ...]
    image: Path | None
    program: str
    qemu_arguments: tuple[str, ...]
    wake_now: bool
    timeout: float | None


def run(request: Request, output: Output) -> Status:
    board = request.board
    source = f"QEMU: {board.machine}, {board.firmware.upper()}, CPU {request.cpu.profile}"
    with Scratch() as scratch:
        write_log = scratch.file() if request.cpu.has_pt else None
        try:
            first, after_s4 = _commands(request, scratch, write_log)
            kernels = [_kernel_of(request.image, scratch)] if request.image else []
        except Exception as error:
            # A command that is refused changes nothing. One that fails leaves no old verdict.
            if not isinstance(error, UsageError):
                output.clear()
            raise

        def follow(session: Session) -> str:
            summary.say(f"booting in {source}")
            stop_reason = _power_on(first, request, scratch, session)
            # QEMU ends at S4 and has no alarm to start it again, so we are that alarm.
            while stop_reason == IN_S4:
                if not request.wake_now:
                    time.sleep(silence.waits(session.log.options)["sleep"])
                stop_reason = _power_on(after_s4, request, scratch, session)
            return stop_reason

        checks = (EmulatorLogCheck(), DecodeCheck(output.kernel, also=kernels))
        status = Session(source, checks, output, write_log).judge(follow)
    return status


def _power_on(command: list[str], request: Request, lasting: Scratch, session: Session) -> str:
    """Follow one QEMU to its end. Only the files of `lasting` outlive it."""
    limits = Limits(request.timeout, qemu.RESETS_PER_REBOOT[request.board.firmware])
    with Scratch() as scratch:
        scratch.descriptors += lasting.descriptors
        serial = scratch.file()
        with machine.start(command, serial, scratch) as running, serial.open("rb") as port:
            stop_reason = watch(running, port, session, limits, request.wake_now)
        for line in running.warnings() if stop_reason != IN_S4 else []:
            summary.say(line)
    return stop_reason


def _commands(request: Request, scratch: Scratch, write_log: Path | None) -> list[list[str]]:
    """QEMU's command lines, at first and after S4, with a copy of the image and the options."""
    cpus = [request.cpu.arguments(write_log, after_s4) for after_s4 in (False, True)]
    if request.image and not request.image.is_file():
        raise UsageError(f"--image {request.image} is not a file")
    options = request.options
    if not request.image:
        # S4 keeps its image on the stick, which the loader prepares only for a run with a record.
        needs_record = _MAY_USE_S4.search(" ".join(options))
        options = (*QEMU_OPTIONS, *(["record=on"] if needs_record else []), *options)
    if options:
        catalog.check_options(options)
    copy = scratch.file()
    image.copy(request.image or products.product("ptwake.img"), copy, options)
    medium = qemu.stick_arguments if image.cd_boot_offset(copy) is None else qemu.cd_arguments
    program = products.program(request.program, "qemu-system-x86")
    pc = [*request.board.arguments(scratch), *medium(copy), *request.qemu_arguments]
    return [[program, *cpu, *pc] for cpu in cpus]


def _kernel_of(given: Path, scratch: Scratch) -> Path:
    """The image may be of another build, whose traces only its own kernel can decode."""
    kernel = scratch.file()
    kernel.write_bytes(image.read_file(given, image.KERNEL))
    return Path("/proc/self").resolve() / "fd" / kernel.name  # The decoder inherits no descriptor.
