"""What the guest boots: a bzImage, and an initramfs."""

import os
import re
import stat
import subprocess
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from ptwake_host import products
from ptwake_host.commands import summary
from ptwake_host.status import CommandError, UsageError

PROBE = "ptwake-linux-probe"
BUILT_KERNEL = products.ROOT / "build/linux-guest/vmlinuz"
# Places in the setup header of Linux's x86 boot protocol.
MAGIC, LOAD_FLAGS, IS_64_BIT = slice(0x202, 0x206), 0x236, 1


def debian_kernel() -> Path:
    """The one that `make linux-guest` fetched, or else a download that is kept for next time."""
    if BUILT_KERNEL.is_file():
        return BUILT_KERNEL
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ptwake/vmlinuz")
    if not path.is_file():
        summary.say(f"downloading Debian's kernel to {path}")
        if subprocess.call(["sh", Path(__file__).with_name("download.sh"), "kernel", path]):
            raise CommandError("there is no Debian kernel to test: name a bzImage")
    return path


def check_kernel(path: Path) -> None:
    if not path.is_file():
        raise UsageError(f"{path} is not a file: name a bzImage, such as arch/x86/boot/bzImage")
    with path.open("rb") as file:
        header = file.read(LOAD_FLAGS + 1)
    if len(header) <= LOAD_FLAGS or header[MAGIC] != b"HdrS":
        raise UsageError(f"{path} is not a bzImage: a build leaves one as arch/x86/boot/bzImage")
    if not header[LOAD_FLAGS] & IS_64_BIT:
        raise CommandError(f"{path} is a 32-bit kernel: build it with CONFIG_64BIT")


def probe_initramfs() -> bytes:
    """The probe as /init, with this machine's copies of the libraries that it needs."""
    probe = products.product(PROBE)
    listing = subprocess.run(["ldd", probe], capture_output=True, text=True).stdout
    if missing := re.search(r"(\S+) => not found", listing):
        raise CommandError(f"{probe} needs {missing[1]}, which is not installed")
    libraries = re.findall(r"(/\S+) \(0x", listing)
    return archive({"/init": probe.read_bytes(),
                    **{name: Path(name).read_bytes() for name in libraries}})


def archive(files: Mapping[str, bytes]) -> bytes:
    """A cpio archive in the `newc` format, of executable files and the folders above them."""
    folders = sorted({str(folder) for name in files for folder in PurePosixPath(name).parents})
    entries = [*((name, stat.S_IFDIR, b"") for name in folders),
               *((name, stat.S_IFREG, data) for name, data in files.items()),
               ("TRAILER!!!", 0, b"")]
    packed = bytearray()
    for inode, (name, kind, data) in enumerate(entries):
        numbers = (inode, kind | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0)
        header = "070701" + "".join(f"{number:08x}" for number in numbers) + name + "\0"
        for part in (header.encode(), data):
            packed += part + bytes(-len(part) % 4)
    return bytes(packed)
