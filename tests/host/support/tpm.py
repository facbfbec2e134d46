"""A TPM for QEMU."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.command import DEADLINE_SECONDS


@contextmanager
def swtpm(folder: Path, device: str, version: str) -> Iterator[tuple[str, ...]]:
    """QEMU's arguments for a TPM. It logs its traffic to `folder`/tpm.log."""
    socket = folder / "tpm"
    with subprocess.Popen(["swtpm", "socket", *(["--tpm2"] if version == "2.0" else []),
                           "--tpmstate", f"dir={folder}", "--ctrl", f"type=unixio,path={socket}",
                           "--log", f"file={folder}/tpm.log,level=20"]) as process:
        try:
            deadline = time.monotonic() + DEADLINE_SECONDS
            while not socket.exists():
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            yield ("-chardev", f"socket,id=tpm,path={socket}",
                   "-tpmdev", "emulator,id=tpm,chardev=tpm", "-device", f"{device},tpmdev=tpm")
        finally:
            process.kill()
