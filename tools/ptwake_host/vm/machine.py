"""A running QEMU: its events, its messages and its end."""

import ctypes
import json
import os
import select
import signal
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ptwake_host.log.lines import READ_SIZE
from ptwake_host.vm.scratch import Scratch

PR_SET_PDEATHSIG = 1
POLL_SECONDS = 0.05
EXIT_SECONDS = 10
EMULATOR_WARNING = "ptemu: warning:"


class Machine:
    """Use it through start()."""

    def __init__(self, process: subprocess.Popen[bytes], monitor: socket.socket,
                 messages: Path) -> None:
        self._process = process
        self._monitor = monitor
        self._messages = messages
        self._unread = b""
        self.send("qmp_capabilities")
        # QEMU sends no event before the first command, so the guest was held until now.
        self.send("cont")

    def send(self, command: str) -> None:
        """Send a QMP command. If QEMU has died, exit_status() says so."""
        with suppress(ConnectionError):
            self._monitor.sendall(json.dumps({"execute": command}).encode() + b"\n")

    def events(self) -> list[str]:
        """The names of new QMP events, after a short wait for one."""
        return [name for name, _ in self.timed_events(POLL_SECONDS)]

    def timed_events(self, wait: float) -> list[tuple[str, float]]:
        """The same, each with the time.time() at which it happened."""
        if not select.select([self._monitor], [], [], wait)[0]:
            return []
        data = b""
        with suppress(ConnectionError):
            data = self._monitor.recv(READ_SIZE)
        if not data:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(POLL_SECONDS)
        *lines, self._unread = (self._unread + data).split(b"\n")
        return [(message["event"], stamp.get("seconds", 0) + stamp.get("microseconds", 0) / 1e6)
                for message in map(json.loads, lines) if "event" in message
                for stamp in [message.get("timestamp", {})]]

    def exit_status(self) -> int | None:
        """None while QEMU runs; negative if a signal ended it."""
        return self._process.poll()

    def messages(self) -> list[str]:
        """What QEMU and the emulator have printed, but for the emulator's warnings."""
        return [line for line in self._printed() if not line.startswith(EMULATOR_WARNING)]

    def warnings(self) -> list[str]:
        """The emulator's, as of a QEMU that it has not been tried in."""
        return [line for line in self._printed() if line.startswith(EMULATOR_WARNING)]

    def _printed(self) -> list[str]:
        return self._messages.read_text(errors="replace").splitlines()

    def stop(self) -> None:
        """End QEMU, gently at first so that the emulator completes its log."""
        try:
            self._signal(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(EXIT_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
            self._process.wait()

    def _signal(self, number: int) -> None:
        # The whole group, as --qemu may name a script that has QEMU as its child.
        if self._process.poll() is None:
            os.killpg(self._process.pid, number)


@contextmanager
def start(command: Sequence[str], serial: Path, scratch: Scratch) -> Iterator[Machine]:
    """Run QEMU for the length of the `with` block, with COM1 going to the file `serial`.

    A pipe would fill when our own reader is slow, and the guest would then drop log lines.
    """
    messages = scratch.file()
    ours, theirs = socket.socketpair()
    program, *arguments = command
    parent = os.getpid()
    with ours:
        with theirs, messages.open("wb") as output:
            process = subprocess.Popen(
                [program, "-S", "-serial", f"file:{serial}",
                 "-chardev", f"socket,id=qmp,fd={theirs.fileno()}",
                 "-mon", "chardev=qmp,mode=control", *arguments],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                pass_fds=[theirs.fileno(), *scratch.descriptors],
                start_new_session=True, preexec_fn=lambda: die_with(parent))
        machine = Machine(process, ours, messages)
        try:
            yield machine
        finally:
            machine.stop()


def die_with(parent: int) -> None:
    """Call in a new child: have Linux kill it when `parent` ends, however that happens."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)
