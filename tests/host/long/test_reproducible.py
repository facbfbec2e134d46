"""Two builds of the same sources, made as differently as one computer allows, are the same."""

import filecmp
import os
import shutil
import subprocess

from support.command import ROOT

VERSION = (ROOT / "VERSION").read_text().strip()
COMPARED = ("ptwake.img", "ptwake.iso", "ptwake.efi", "ptwake.elf", f"ptwake-{VERSION}.tar.gz")


def build(folder, umask, **environment):
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns("build", ".git", "__pycache__"),
                    copy_function=shutil.copy)
    # The variables of the make that runs this test must not reach the ones that it runs.
    subprocess.run(["make", f"-j{os.cpu_count()}", "dist"], cwd=folder, check=True, umask=umask,
                   env={"PATH": os.environ["PATH"], **environment})
    return folder / "build"


def test_time_place_zone_language_and_umask_change_no_byte(tmp_path):
    first = build(tmp_path / "one", 0o022, TZ="WEST+8", LC_ALL="C")
    second = build(tmp_path / "a/longer path", 0o077, TZ="EAST-9", LC_ALL="C.UTF-8")
    assert [name for name in COMPARED
            if not filecmp.cmp(first / name, second / name, shallow=False)] == []
