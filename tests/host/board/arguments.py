"""QEMU's arguments for a board with the habits of real PCs, and the findings that it earns."""

import re
from pathlib import Path

from board import acpi
from support.command import ROOT, Outcome

# Guest time then depends on the instructions alone, and passes at once when the guest is idle.
VIRTUAL_TIME = ("-icount", "shift=9,sleep=off")
RESET = "the machine reset unannounced"


def quirks(*arguments: str) -> tuple[str, str]:
    return "-plugin", ",".join([str(ROOT / "build/firmware/quirks.so"), *arguments])


def debug_port(port: int, path: Path) -> tuple[str, ...]:
    return ("-chardev", f"file,id=port{port},path={path}",
            "-device", f"isa-debugcon,iobase={port},chardev=port{port}")


def tables(folder: Path, *names: str) -> list[str]:
    """Some of those in tests/host/board/tables. What they say goes to `folder`/said."""
    files = (acpi.compile_asl(acpi.SOURCES / f"{name}.asl", folder) for name in names)
    return [*(word for file in files for word in ("-acpitable", f"file={file}")),
            *debug_port(0xe9, folder / "said")]


def findings(outcome: Outcome) -> list[str]:
    """All but those of --wake now, of SeaBIOS, and of QEMU's INIT, which clears a CPU's MTRRs."""
    return [line for line in re.findall(r"^# finding: (.*)$", outcome.stdout, re.MULTILINE)
            if not re.match(r"early wake|firmware changed memory|.*DEF_TYPE.*between CPUs", line)]
