"""The kernels that decode traces: finding the one that ran, and keeping it with the results."""

import functools
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ptwake_host import products
from ptwake_host.results.digest import Run
from ptwake_host.status import CommandError

FOLDER = "kernels"
FILE_NAME = re.compile(r"[0-9a-f]{8}\.elf")
# From a log in results/0001 or merged-runs/0001 up to the top of its stick or folder.
LEVELS = 3


@functools.cache
def build_of(elf: Path) -> int:
    """The CRC-32 of a kernel's code, which `build=` in a log and `kernel=` in a trace give."""
    done = subprocess.run([products.product("ptdecode"), "checksum", f"--kernel={elf}"],
                          capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise CommandError(done.stderr.strip())
    return int(done.stdout, 0)


def near(log: Path) -> list[Path]:
    """The kernels that the loader or --out kept for `log`, and its stick's own."""
    return [elf for folder in log.resolve().parents[:LEVELS]
            for pattern in (f"{FOLDER}/*.elf", f"results/{FOLDER}/*.elf", "boot/ptwake.elf")
            for elf in sorted(folder.glob(pattern))]


def find(build: int, candidates: Iterable[Path]) -> Path | None:
    """The first of `candidates` that is of this build, or else the kernel built here if it is."""
    def every() -> Iterator[Path]:
        yield from candidates
        with suppress(CommandError):
            yield products.product("ptwake.elf")

    for elf in every():
        with suppress(CommandError):
            if build_of(elf) == build:
                return elf
    return None


def keep(out: Path, runs: Iterable[Run]) -> None:
    """Leave the kernel of each run in the folder `out`, and none that an earlier run left."""
    folder = out / FOLDER
    wanted = {folder / f"{build_of(elf):08x}.elf": elf for run in runs for elf in run.kernels}
    for target, elf in wanted.items():
        folder.mkdir(exist_ok=True)
        # The target may be the only copy, so a full disk must not cut it short.
        unfinished = target.with_suffix(".part")
        try:
            shutil.copyfile(elf, unfinished)
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
    for kept in folder.glob("*.elf"):
        if FILE_NAME.fullmatch(kept.name) and kept not in wanted:
            kept.unlink()
