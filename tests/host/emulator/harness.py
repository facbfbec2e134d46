"""Runs the emulator's test guest in QEMU, and the judge on what it leaves."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

BUILD = Path(__file__).resolve().parents[3] / "build"
PARTS = BUILD / "emulator"
PLUGIN = BUILD / "ptemu.so"
QEMU = os.environ.get("PTEMU_QEMU", "qemu-system-x86_64")
DEADLINE_SECONDS = 60
MEMORY = "256M"

# RTIT_CTL
TRACE_EN, CYC, OS, USER, FUP_ON_PTW, CR3_FILTER = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 5, 1 << 7
MTC, TSC, NO_RET_COMPRESSION, PTW, BRANCHES = 1 << 9, 1 << 10, 1 << 11, 1 << 12, 1 << 13
MTC_EVERY_8, ADDR0_FILTER, ADDR0_STOP = 3 << 14, 1 << 32, 2 << 32


def execute(*words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=DEADLINE_SECONDS)


def output(*words: str | Path) -> str:
    done = execute(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def catalog(*words: str) -> str:
    return output(BUILD / "ptemu-catalog", *words).strip()


def values(text: str) -> dict[str, list[int]]:
    """The `name=hex` lines that the guest and the judge print."""
    found = defaultdict(list)
    for name, value in re.findall(r"^(\w+)=([0-9a-f]+)$", text, re.MULTILINE):
        found[name].append(int(value, 16))
    return found


@cache
def symbols() -> dict[str, int]:
    lines = (line.split() for line in output("nm", PARTS / "guest.elf").splitlines())
    return {name: int(address, 16) for address, _, name in lines}


@cache
def disassembly() -> dict[int, str]:
    listing = output("objdump", "-d", "--no-show-raw-insn", PARTS / "guest.elf")
    return {int(address, 16): " ".join(text.split())
            for address, text in re.findall(r"^ +([0-9a-f]+):\t(.*)$", listing, re.MULTILINE)}


def qemu_command(profile: str, scenario: str, arguments: dict[str, int],
                 threads: str = "multi") -> list[str | Path]:
    """Boots the guest, without the plugin."""
    words = [scenario, *(f"{name}={value:x}" for name, value in arguments.items())]
    return [QEMU, "-nodefaults", "-no-user-config", "-display", "none", "-machine", "pc",
            "-accel", f"tcg,thread={threads}", "-cpu", catalog("qemu-cpu", profile), "-m", MEMORY,
            "-debugcon", "stdio", "-device", "isa-debug-exit,iobase=0xf4",
            "-kernel", PARTS / "guest.bin", "-append", " ".join(words)]


def run_guest(command: Sequence[str | Path]) -> dict[str, list[int]]:
    done = execute(*command)
    reports = values(done.stdout)
    assert reports["finished"] and not done.stderr, done.stdout + done.stderr
    return reports


@dataclass
class Run:
    folder: Path
    reports: dict[str, list[int]]

    @property
    def log(self) -> list[str]:
        return (self.folder / "log").read_text().splitlines()

    def memory(self, address: int, size: int) -> bytes:
        with (self.folder / "ram").open("rb") as ram:
            ram.seek(address)
            return ram.read(size)

    def trace(self, cpu: int = 0) -> Path:
        path = self.folder / f"trace{cpu}"
        path.write_bytes(self.memory(self.reports["buffer"][cpu], self.reports["size"][cpu]))
        return path

    def packets(self) -> list[str]:
        return output(PARTS / "judge", "packets", self.trace()).splitlines()

    def compare_path(self, cpu: int = 0, *only: str) -> subprocess.CompletedProcess[str]:
        return execute(PARTS / "judge", "path", self.trace(cpu), PARTS / "guest.bin",
                       self.folder / f"record{cpu}", *only)


def run(folder: Path, scenario: str, arguments: dict[str, int] | None = None, *,
        profile: str = "skylake", options: Sequence[str] = (), smp: int = 1) -> Run:
    """Run a scenario with the emulator and the recorder, and keep its RAM in `folder`."""
    plugin = ",".join([str(PLUGIN), f"cpu={profile}", f"log={folder / 'log'}", *options])
    ram = f"memory-backend-file,id=ram,size={MEMORY},share=on,mem-path={folder / 'ram'}"
    return Run(folder, run_guest([
        *qemu_command(profile, scenario, arguments or {}), "-smp", str(smp),
        "-object", ram, "-machine", "memory-backend=ram", "-plugin", plugin,
        "-plugin", f"{PARTS / 'recorder.so'},out={folder / 'record'}"]))
