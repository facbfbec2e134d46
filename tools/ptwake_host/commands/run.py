"""`ptwake run`: boot a throwaway copy of the image in QEMU, and judge the run."""

from dataclasses import dataclass
from pathlib import Path

from ptwake_host import catalog, products
from ptwake_host.checks.decode import DecodeCheck
from ptwake_host.checks.witness import EmulatorLogCheck
from ptwake_host.commands import image, summary
from ptwake_host.commands.live import Output, Session
from ptwake_host.status import Status, UsageError
from ptwake_host.vm import machine, qemu
from ptwake_host.vm.cpu import Cpu
from ptwake_host.vm.scratch import Scratch
from ptwake_host.vm.watch import EMULATOR_WARNING, Limits, watch

# These replace the kernel's defaults, which suit a real machine.
QEMU_OPTIONS = ("sleep=2", "awake=0", "menu=0", "record=off")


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
    limits = Limits(request.timeout, qemu.RESETS_PER_REBOOT[board.firmware])
    with Scratch() as scratch:
        serial = scratch.file()
        write_log = scratch.file() if request.cpu.has_pt else None
        try:
            command = _command(request, scratch, write_log)
            kernels = [_kernel_of(request.image, scratch)] if request.image else []
        except Exception as error:
            # A command that is refused changes nothing. One that fails leaves no old verdict.
            if not isinstance(error, UsageError):
                output.clear()
            raise

        def follow(session: Session) -> str:
            summary.say(f"booting in {source}")
            with machine.start(command, serial, scratch) as running, serial.open("rb") as port:
                stop_reason = watch(running, port, session, limits, request.wake_now)
            for line in running.messages():
                if line.startswith(EMULATOR_WARNING):
                    summary.say(line)
            return stop_reason

        checks = (EmulatorLogCheck(), DecodeCheck(output.kernel, also=kernels))
        status = Session(source, checks, output, write_log).judge(follow)
    return status


def _command(request: Request, scratch: Scratch, write_log: Path | None) -> list[str]:
    """QEMU's command line, with a copy of the image that holds the options."""
    cpu_arguments = request.cpu.arguments(write_log)
    if request.image and not request.image.is_file():
        raise UsageError(f"--image {request.image} is not a file")
    options = request.options if request.image else QEMU_OPTIONS + request.options
    if options:
        catalog.check_options(options)
    copy = scratch.file()
    image.copy(request.image or products.product("ptwake.img"), copy, options)
    medium = qemu.stick_arguments if image.cd_boot_offset(copy) is None else qemu.cd_arguments
    return [products.program(request.program, "qemu-system-x86"), *cpu_arguments,
            *request.board.arguments(scratch), *medium(copy), *request.qemu_arguments]


def _kernel_of(given: Path, scratch: Scratch) -> Path:
    """The image may be of another build, whose traces only its own kernel can decode."""
    kernel = scratch.file()
    kernel.write_bytes(image.read_file(given, image.KERNEL))
    return Path("/proc/self").resolve() / "fd" / kernel.name  # The decoder inherits no descriptor.
