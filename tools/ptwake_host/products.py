"""Where the build products, the firmware and the outside programs are."""

import os
import shutil
from pathlib import Path

from ptwake_host.status import CommandError

ROOT = Path(__file__).resolve().parents[2]
OVMF_FOLDER = "/usr/share/OVMF"
INSTALL_HINT = "on Debian, run `sudo apt-get install {}`"


def version() -> str:
    return (ROOT / "VERSION").read_text().strip()


def product(name: str) -> Path:
    """A file that `make` builds."""
    path = Path(os.environ.get("PTWAKE_BUILD") or ROOT / "build").absolute() / name
    if not path.is_file():
        raise CommandError(f"{path} is missing: run `make` in {ROOT}")
    return path


def program(name: str, package: str) -> str:
    """The path of a program that the Debian package `package` supplies."""
    path = shutil.which(name)
    if path is None:
        raise CommandError(f"cannot find the program {name}: {INSTALL_HINT.format(package)}")
    return path


def ovmf() -> tuple[Path, Path]:
    """The UEFI firmware's code, and the template for its variables."""
    folder = Path(os.environ.get("PTWAKE_OVMF") or OVMF_FOLDER)
    for build in ("", "_4M"):
        code, variables = folder / f"OVMF_CODE{build}.fd", folder / f"OVMF_VARS{build}.fd"
        if code.is_file() and variables.is_file():
            return code, variables
    raise CommandError(f"{folder} lacks OVMF_CODE.fd or OVMF_VARS.fd: "
                       f"{INSTALL_HINT.format('ovmf')}, or name their folder in PTWAKE_OVMF")
