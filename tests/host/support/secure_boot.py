"""Debian's OVMF with Secure Boot on, and an image that is signed with its public test key."""

import subprocess
from pathlib import Path

from .command import ROOT
from .pc import COM1, uefi

SNAKEOIL = "/usr/share/ovmf/PkKek-1-snakeoil"


def secure_boot(folder: Path) -> list[str]:
    return [*uefi(folder, "CODE_4M.snakeoil", "VARS_4M.snakeoil"), "-machine", "smm=on",
            "-global", "driver=cfi.pflash01,property=secure,value=on", *COM1]


def signed_image(folder: Path) -> Path:
    key = folder / "a key.pem"
    subprocess.run(["openssl", "pkey", "-in", f"{SNAKEOIL}.key", "-passin", "pass:snakeoil",
                    "-out", key], check=True)
    subprocess.run(["make", "--old-file=build/ptwake.efi", "--old-file=build/ptwake.img", "sign",
                    f"KEY={key}", f"CERT={SNAKEOIL}.pem", f"SIGNED={folder}/signed"],
                   cwd=ROOT, check=True)
    return folder / "signed.img"
