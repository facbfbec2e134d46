"""A PC on a lab's bench, in QEMU: a stick, a power switch, a reset button, a keyboard, a screen."""

import json
import random
import re
import shlex
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from .command import DEADLINE_SECONDS, PTWAKE, ROOT

BUILD = ROOT / "build"
OVMF = Path("/usr/share/OVMF")
POLL_SECONDS = 0.05
QEMU_10 = BUILD / "qemu-10/qemu-system-x86_64"
MIB = 1 << 20
RED, GREEN = 0, 1
QUICK = ("menu=0", "sleep=2", "awake=0")
ONE_SLEEP = "tests=suspend.pt-off"

# For Pc.hear().
STARTED = r"# cpus: .*\n"
END = r"# end: status=\d+\n"
VERDICT_PAGE = "press Enter for the menu"


class Stick:
    """A copy of the image. Each save by the kernel takes seconds, so it needs `usb=True`."""

    def __init__(self, folder: Path, *options: str, image: Path = BUILD / "ptwake.img",
                 usb: bool = False) -> None:
        self.path = folder / "stick.img"
        self._defaults = QUICK if usb else (*QUICK, "disable=usb")
        subprocess.run(["cp", "--sparse=always", image, self.path], check=True)
        self.configure(*options)
        self.put("boot/grub/timeout.cfg", b"set timeout=0\n")

    def tool(self, name: str, *words: str | Path, data: bytes = b"") -> str:
        """Run one of mtools on the stick, and return what it prints."""
        return subprocess.run([name, "-i", f"{self.path}@@1M", *words], input=data, check=True,
                              capture_output=True).stdout.decode()

    def put(self, name: str, data: bytes) -> None:
        self.tool("mcopy", "-o", "-", f"::/{name}", data=data)

    def configure(self, *options: str) -> None:
        """Write ptwake.cfg as Notepad would."""
        self.put("ptwake.cfg", "\r\n".join([*self._defaults, *options]).encode("utf-8-sig"))

    def results(self) -> list[str]:
        """The runs' folders and logs under results/."""
        return sorted(re.findall(r"^::/results/(\d+/(?:\w+\.\w+)?)$", self.tool("mdir", "-/", "-b"),
                                 re.M))

    def mount(self, folder: Path) -> Path:
        """Copy all its files into a new folder."""
        folder.mkdir()
        self.tool("mcopy", "-s", "::/*", folder)
        return folder

    def log(self, number: int) -> str:
        return self.tool("mtype", f"::/results/{number:04}/results.ktap")

    def fill(self, bytes_left: int) -> None:
        free = re.findall(r"([\d ]+) bytes free", self.tool("mdir"))[0]
        self.put("filler", bytes(int(free.replace(" ", "")) - bytes_left))

    def plugged(self, read_only: bool = False, controller: str = "qemu-xhci",
                place: str = "port=1,bootindex=0") -> list[str]:
        return ["-drive", f"if=none,id=stick,format=raw,cache=unsafe,file={self.path},"
                f"readonly={'on' if read_only else 'off'}", "-device", controller,
                "-device", f"usb-storage,id=the-stick,drive=stick,removable=on,{place}"]


def uefi(folder: Path, code: str = "CODE_4M", variables: str = "VARS_4M") -> list[str]:
    """A machine with OVMF, whose variables last from one power-on to the next."""
    flash = shutil.copyfile(OVMF / f"OVMF_{variables}.fd", folder / "variables.fd")
    return ["-machine", "q35", "-global", "ICH9-LPC.disable_s3=0",
            "-drive", f"if=pflash,format=raw,readonly=on,file={OVMF}/OVMF_{code}.fd",
            "-drive", f"if=pflash,format=raw,cache=unsafe,file={flash}"]


def behind_strict_firmware(stick: Stick) -> Stick:
    """See tests/host/system/strict_firmware."""
    stick.put("ptwake.efi", (BUILD / "ptwake.efi").read_bytes())
    stick.put("EFI/BOOT/BOOTX64.EFI", (BUILD / "loader/strict.efi").read_bytes())
    return stick


class Ram:
    """RAM in a file, and not zeroed. Each MiB of it holds `noise`. Use it in a `with` block."""

    def __init__(self, folder: Path, mib: int) -> None:
        self.noise = random.Random(1).randbytes(MIB)
        self._path = folder / "ram"
        self._file = self._path.open("w+b", buffering=0)
        self._file.writelines([self.noise] * mib)
        self.fitted = ["-m", f"{mib}M", "-machine", "memory-backend=ram", "-object",
                       f"memory-backend-file,id=ram,size={mib}M,share=on,mem-path={self._path}"]

    def __enter__(self) -> "Ram":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._path.unlink()

    def page_is_untouched(self, offset: int) -> bool:
        self._file.seek(offset)
        return self._file.read(4096) == self.noise[offset % MIB:][:4096]

    def write(self, offset: int, data: bytes) -> None:
        self._file.seek(offset)
        self._file.write(data)


BIOS = ["-machine", "pc", "-global", "PIIX4_PM.disable_s3=0"]
COM1 = ["-serial", "chardev:cable"]


class Pc:
    """Use it through switched_on(). A serial port with `chardev=cable` is the one that we hear."""

    def __init__(self, monitor: socket.socket, folder: Path) -> None:
        self._monitor = monitor.makefile("rw")
        self._folder = folder
        self._heard = 0
        self.send("qmp_capabilities")

    def send(self, command: str, **arguments: Any) -> Any:
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._monitor,
              flush=True)
        for message in map(json.loads, self._monitor):
            assert "error" not in message, message
            if "return" in message:
                return message["return"]
        raise AssertionError(f"QEMU ended before it answered {command}")

    def monitor(self, line: str) -> str:
        return str(self.send("human-monitor-command", **{"command-line": line}))

    @property
    def serial(self) -> str:
        return (self._folder / "serial.log").read_text(errors="replace")

    @property
    def state(self) -> str:
        """Such as running, suspended or shutdown."""
        return str(self.send("query-status")["status"])

    def is_halted(self) -> bool:
        """For good: with interrupts off."""
        registers = self.monitor("info registers")
        return "HLT=1" in registers and not int(re.findall(r"RFL=(\w+)", registers)[0], 16) & 0x200

    def until(self, condition: Callable[[], object], wake: bool = True) -> None:
        """Let the machine run. With `wake`, each sleep ends at once."""
        deadline = time.monotonic() + DEADLINE_SECONDS
        while True:
            state = self.state  # First, so that the condition sees all that came before a sleep.
            if condition():
                return
            assert time.monotonic() < deadline and state != "shutdown", f"gave up in state {state}"
            if wake and state == "suspended":
                self.monitor("system_wakeup")
            time.sleep(POLL_SECONDS)

    def hear(self, pattern: str) -> str:
        """Wait for `pattern` on the serial port. Return all up to its end that is new."""
        start, regex = self._heard, re.compile(pattern)
        self.until(lambda: regex.search(self.serial, start))
        self._heard = next(regex.finditer(self.serial, start)).end()
        return self.serial[start:self._heard]

    def until_asleep(self, after: str) -> None:
        self.hear(after)
        self.until(lambda: self.state == "suspended", wake=False)

    def until_shown(self, text: str) -> str:
        self.until(lambda: text in self.screen_text())
        return self.screen_text()

    def until_off(self) -> None:
        self.until(lambda: self.state == "shutdown")

    def reset(self) -> None:
        # At a sleep QEMU leaves a mark in the CMOS, which would turn this reset into a wake.
        self.monitor("o /b 0x70 0x0f")
        self.monitor("o /b 0x71 0")
        self.send("system_reset")
        self.send("cont")

    def press(self, key: str) -> None:
        self.send("send-key", keys=[{"type": "qcode", "data": key}])

    def screen(self, colour: int = GREEN) -> list[bytes]:
        """A row of bytes for each row of pixels, with one colour of each."""
        path = self._folder / "screen.ppm"
        self.send("screendump", filename=str(path))
        _, size, _, pixels = path.read_bytes().split(b"\n", 3)
        width, plane = int(size.split()[0]), pixels[colour::3]
        return [plane[start:start + width] for start in range(0, len(plane), width)]

    def screen_text(self) -> str:
        """What the screen says in ptwake's font, at whatever size. Other cells read as "?"."""
        pixels = self.screen()
        scale = max(min(len(pixels[0]) // (120 * 8), len(pixels) // (32 * 16)), 1)
        rows = [row[::scale] for row in pixels[::scale]]
        glyphs = _glyphs()
        return "\n".join(
            "".join(glyphs.get(b"".join(row[x:x + 8] for row in rows[y:y + 16]), "?")
                    for x in range(0, len(rows[0]), 8)).rstrip()
            for y in range(0, len(rows) - 15, 16))


@cache
def _glyphs() -> dict[bytes, str]:
    font = (BUILD / "kernel/font.psf").read_bytes()[4:]
    return {bytes(0xff * (row >> 7 - x & 1) for row in font[16 * code:][:16] for x in range(8)):
            chr(code) for code in range(0x20, 0x7f)}


@cache
def _cpu_with_pt() -> list[str]:
    return shlex.split(subprocess.check_output([*PTWAKE, "qemu-args"], text=True))


@contextmanager
def switched_on(folder: Path, *arguments: str,
                qemu: str | Path = "qemu-system-x86_64", with_pt: bool = True) -> Iterator[Pc]:
    """The end of the `with` block cuts the power."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", qemu, "-nodefaults",
                 "-no-user-config", "-no-shutdown", "-display", "none", "-m", "256M",
                 "-chardev", f"file,id=cable,path={folder}/serial.log",
                 "-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "qmp,mode=control",
                 *_cpu_with_pt() * with_pt, *arguments], pass_fds=[theirs.fileno()])
        try:
            yield Pc(ours, folder)
        finally:
            process.kill()
            process.wait()
            print((folder / "serial.log").read_text(errors="replace").replace("\x1b", "^"))
