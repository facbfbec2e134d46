"""Copies of the stick image, with boot options in their ptwake.cfg."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ptwake_host.products import program
from ptwake_host.status import CommandError, UsageError

PARTITION_OFFSET = "1M"
CONFIG = "::/ptwake.cfg"
# GRUB cannot read ptwake.cfg, so it gets `menu=` in a file of its own.
GRUB_TIMEOUT = "::/boot/grub/timeout.cfg"
_MENU = re.compile(r"(?:^|\s)menu *= *(0x[0-9a-f]+|[0-9]+)\b", re.IGNORECASE)


def copy(source: Path, target: Path, options: Sequence[str]) -> None:
    """Make a sparse copy with `options` appended to its ptwake.cfg.

    With no options the copy is exact, and the image need not have our layout.
    """
    with target.open("r+b") as file:
        def run(*command: str, data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
            return subprocess.run(command, input=data, capture_output=True,
                                  pass_fds=[file.fileno()])

        # By descriptor, since mtools gives a meaning to some characters in a path.
        path = f"/proc/self/fd/{file.fileno()}"
        _require(run("cp", "--sparse=always", "--", str(source), path), f"cannot copy {source}")
        if options:
            mcopy = (program("mcopy", "mtools"), "-i", f"{path}@@{PARTITION_OFFSET}")
            config = run(*mcopy, CONFIG, "-").stdout  # Empty if there is no such file yet.
            if config and not config.endswith(b"\n"):
                config += b"\n"
            config += b"".join(os.fsencode(option) + b"\n" for option in options)
            _require(run(*mcopy, "-o", "-", CONFIG, data=config),
                     f"cannot put options into the FAT partition at 1 MiB of a copy of {source}")
            if menu := _MENU.findall("\n".join(options)):
                # An image with no GRUB has no such folder, and no need of the file.
                seconds = int(menu[-1], 16 if "x" in menu[-1].lower() else 10)
                run(*mcopy, "-o", "-", GRUB_TIMEOUT, data=b"set timeout=%d\n" % seconds)


def write(source: Path, output: Path, options: Sequence[str]) -> None:
    """Like copy(), but `output` is either replaced by a whole image or left as it was."""
    if output.is_block_device():
        raise UsageError(f"{output} is a block device, and ptwake never writes to one: "
                         "write a file, then copy that to the stick with dd")
    if output.exists() and not output.is_file():
        raise UsageError(f"{output} is not a regular file")
    target = output.resolve()
    if not target.parent.is_dir():
        raise UsageError(f"cannot write {output}: there is no folder {target.parent}")
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("xb") as file:
            copy(source, partial, options)
            os.fsync(file)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _require(step: subprocess.CompletedProcess[bytes], failure: str) -> None:
    if step.returncode != 0:
        raise CommandError(f"{failure}: {step.stderr.decode(errors='replace').strip()}")
