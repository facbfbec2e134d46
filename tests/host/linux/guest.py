"""Boots Debian's unmodified Linux in QEMU, runs a shell script in it, and returns the output.

`make linux-guest` prepares the kernel, and an initramfs that has busybox and perf.
"""

import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from ptwake_host import products
from ptwake_host.linux import boot_files
from ptwake_host.vm import machine, qemu
from ptwake_host.vm.scratch import Scratch

FOLDER = products.ROOT / "build/linux-guest"
BOARD = qemu.Board(firmware="bios", machine="pc", smp=2, memory="1G")
# With panic=-1 a panic resets the machine at once, which ends the run.
KERNEL_OPTIONS = ("console=ttyS0", "quiet", "panic=-1")
# At a wake, SeaBIOS starts the other CPUs at 0x10000 and gives that memory back without waiting for
# them. A late one would run Linux's data, and write to page 0. Each reset puts a halt loop there.
PARK_LATE_CPUS = ("-device", "loader,addr=0x10000,data=0xfdebf4fa,data-len=4")
TIMEOUT_SECONDS = 600.0
LAST_LINES = 40


class GuestError(Exception):
    """The script failed or never ended. The message holds its output and the console's."""


def pt_arguments(*flags: str | Path) -> list[str]:
    """What `tools/ptwake qemu-args` prints for these flags."""
    command = [sys.executable, str(products.ROOT / "tools/ptwake"), "qemu-args", *map(str, flags)]
    return shlex.split(subprocess.check_output(command, text=True))


def run(script: str, qemu_arguments: Sequence[str], *, board: qemu.Board = BOARD,
        kernel: Path = FOLDER / "vmlinuz", kernel_options: Sequence[str] = (),
        program: str = qemu.PROGRAM, timeout: float = TIMEOUT_SECONDS,
        follow: Callable[[machine.Machine, Path], object] = lambda running, _: running.events()
        ) -> str:
    """Run `script` as root under `sh -e`. Return its standard output and error, as one text.

    `qemu_arguments` choose the CPU, and usually come from pt_arguments(). `follow` is called
    again and again with the machine and the script's output file, and must read its events.
    """
    with Scratch() as scratch:
        initramfs, console, output = scratch.file(), scratch.file(), scratch.file()
        initramfs.write_bytes(_initramfs(script))
        command = [products.program(program, "qemu-system-x86"), *qemu_arguments,
                   *board.arguments(scratch), "-no-reboot", "-serial", f"file:{output}",
                   *(PARK_LATE_CPUS if board.firmware == "bios" else ()),
                   "-kernel", str(kernel), "-initrd", str(initramfs),
                   "-append", " ".join([*KERNEL_OPTIONS, *kernel_options])]
        deadline = time.monotonic() + timeout
        with machine.start(command, console, scratch) as running:
            while running.exit_status() is None and time.monotonic() < deadline:
                follow(running, output)
            timed_out = running.exit_status() is None
        text = output.read_text(errors="replace").partition("script-start\n")[2]
        diagnosis = ["--- console", *console.read_text(errors="replace").splitlines()[-LAST_LINES:],
                     "--- QEMU", *running.messages()]
    ending = re.search(r"\nscript-status=(\d+)\n\Z", text)
    if ending is None:
        what = f"no end after {timeout:g} s" if timed_out else "the machine stopped early"
    elif ending[1] != "0":
        what = f"the script failed with status {ending[1]}"
    else:
        return text[:ending.start()]
    raise GuestError("\n".join([what, "--- output", text, *diagnosis]))


def _initramfs(script: str) -> bytes:
    """The prepared archive, then one that holds /script: Linux unpacks both."""
    base = FOLDER / "initramfs.cpio"
    if not base.is_file():
        raise GuestError(f"{base} is missing: run `make linux-guest`")
    return base.read_bytes() + boot_files.archive({"/script": script.encode()})
