"""Linux in QEMU with the probe as its only program: asking it to record, and watching from outside.

The firmware is SeaBIOS, which needs nothing of the kernel and wakes at once. Linux does not use
the interrupt vectors that it leaves on page 0, so the host can clear that page, as UEFI would have.
"""

import select
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ptwake_host import products
from ptwake_host.linux import boot_files
from ptwake_host.log.ktap import fields
from ptwake_host.log.lines import READ_SIZE, LineSplitter
from ptwake_host.vm import machine, qemu
from ptwake_host.vm.cpu import Cpu
from ptwake_host.vm.scratch import Scratch

# At a wake SeaBIOS does not wait for a second CPU, which may run wild and change page 0.
BOARD = qemu.Board(firmware="bios", machine="pc", smp=1, memory="512M")
# Of page 0. At a wake, SeaBIOS has its stack at the end of that page.
WATCHED_BYTES = 2048
# An oops or a panic resets the machine at once, which ends QEMU.
KERNEL_OPTIONS = "console=ttyS0 oops=panic panic=-1 nmi_watchdog=0 rdinit=/init"
# What the console says when the probe could not start, and the option that is then missing.
SYMPTOMS = {"(error -8)": "CONFIG_BINFMT_ELF",
            "no second serial port": "CONFIG_SERIAL_8250_RUNTIME_UARTS=2",
            "Unable to mount root": "CONFIG_BLK_DEV_INITRD",
            "No working init": "CONFIG_BLK_DEV_INITRD"}
CONSOLE_OPTIONS = "CONFIG_PRINTK, CONFIG_SERIAL_8250 and CONFIG_SERIAL_8250_CONSOLE"


class Lost(Exception):
    """The guest gave no answer. The message says why."""


@dataclass(frozen=True)
class Setup:
    kernel: Path
    cpu: Cpu
    append: str
    program: str
    timeout: float


class Guest:
    """Use it through boot()."""

    def __init__(self, running: machine.Machine, port: socket.socket, ram: Path, console: Path,
                 timeout: float) -> None:
        self._machine, self._port, self._timeout = running, port, timeout
        self._ram, self._console = ram, console

    def greeting(self) -> dict[str, str]:
        """Wait until the probe runs."""
        try:
            words = self._answer()
        except Lost as lost:
            console = "\n".join(self.console())
            wanted = next((name for text, name in SYMPTOMS.items() if text in console), None)
            if wanted:
                raise Lost(f"the kernel could not run the probe: it needs {wanted}") from None
            if not console and not self._machine.messages():
                raise Lost(f"{lost}, and printed nothing: it needs {CONSOLE_OPTIONS}") from None
            raise
        if not any(self.page_0()):
            raise Lost("the host cannot see the guest's memory: the BIOS's vectors are not there")
        return words

    def ask(self, request: str) -> dict[str, str]:
        with suppress(ConnectionError):
            self._port.sendall(f"{request}\n".encode())
        return self._answer()

    def page_0(self) -> bytes:
        with self._ram.open("rb") as ram:
            return ram.read(WATCHED_BYTES)

    def clear_page_0(self) -> None:
        with self._ram.open("r+b") as ram:
            ram.write(bytes(WATCHED_BYTES))

    def console(self) -> list[str]:
        return LineSplitter().feed(self._console.read_bytes() + b"\n")

    def warnings(self) -> list[str]:
        return self._machine.warnings()

    def _answer(self) -> dict[str, str]:
        """If there is none, QEMU is stopped, so that the emulator's log is complete."""
        splitter, deadline = LineSplitter(), time.monotonic() + self._timeout
        while self._machine.exit_status() is None and time.monotonic() < deadline:
            if "SUSPEND" in self._machine.events():
                self._machine.send("system_wakeup")
            for line in splitter.feed(self._receive()):
                if line.startswith("cannot "):
                    what, config = fields(line)["what"], fields(line)["config"]
                    self._machine.stop()
                    raise Lost(f"{what}: it needs {config}" if config else what)
                if line.startswith(("ready ", "done ")):
                    return fields(line)
        status = self._machine.exit_status()
        self._machine.stop()
        if status is None:
            raise Lost(f"the kernel gave no answer in {self._timeout:g} s")
        raise Lost(f"QEMU ended with status {status}: {' '.join(self._machine.messages())}"
                   if status else "the kernel crashed")

    def _receive(self) -> bytes:
        with suppress(ConnectionError):
            if select.select([self._port], [], [], 0)[0]:
                return self._port.recv(READ_SIZE)
        return b""


@contextmanager
def boot(setup: Setup, write_log: Path, scratch: Scratch) -> Iterator[Guest]:
    initramfs, ram, console = scratch.file(), scratch.file(), scratch.file()
    initramfs.write_bytes(boot_files.probe_initramfs())
    ours, theirs = (scratch.enter_context(end) for end in socket.socketpair())
    scratch.descriptors.append(theirs.fileno())
    command = [
        products.program(setup.program, "qemu-system-x86"), *setup.cpu.arguments(write_log),
        *BOARD.arguments(scratch), "-no-reboot", "-machine", "memory-backend=ram",
        "-object", f"memory-backend-file,id=ram,size={BOARD.memory},share=on,mem-path={ram}",
        "-chardev", f"socket,id=probe,fd={theirs.fileno()}", "-serial", "chardev:probe",
        "-kernel", str(setup.kernel.absolute()), "-initrd", str(initramfs),
        "-append", f"{KERNEL_OPTIONS} {setup.append}"]
    with machine.start(command, console, scratch) as running:
        yield Guest(running, ours, ram, console, setup.timeout)
