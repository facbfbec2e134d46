"""A mock build folder and a mock QEMU, for the tests of the host command."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from support import command

SUPPORT = command.ROOT / "tests/host/support"


class Mocks:
    def __init__(self, folder):
        self.build = folder / "build, with a comma"
        self.temporary = folder / "temporary, with a comma"
        self.script = folder / "script.json"
        self.qemu = folder / "mock qemu"

    def words(self, script, *words):
        """The words for a `ptwake run` in which QEMU acts out `script`."""
        self.script.write_text(json.dumps(script))
        return ["run", "--qemu", str(self.qemu), *map(str, words)]

    def run(self, script, *words):
        return command.ptwake(*self.words(script, *words), deadline=60)

    @property
    def seen(self):
        """What the mock QEMU recorded, or None if it never started."""
        path = self.script.with_name("seen.json")
        return json.loads(path.read_text()) if path.exists() else None


@pytest.fixture(scope="session")
def mock_image(tmp_path_factory):
    image = tmp_path_factory.mktemp("image") / "ptwake.img"
    with image.open("wb") as file:
        file.truncate(8 << 20)
    subprocess.run(["mformat", "-i", f"{image}@@1M", "-T", "14336", "::"], check=True)
    subprocess.run(["mcopy", "-i", f"{image}@@1M", "-", "::/ptwake.cfg"], check=True,
                   input=b"# A comment with no line end")
    return image


@pytest.fixture
def mocks(tmp_path, mock_image, monkeypatch):
    made = Mocks(tmp_path)
    made.build.mkdir()
    made.temporary.mkdir()
    subprocess.run(["cp", "--sparse=always", mock_image, made.build], check=True)
    for name in ("ptemu.so", "OVMF_CODE.fd", "OVMF_VARS.fd"):
        (made.build / name).touch()
    for name in ("ptwake-catalog", "ptemu-catalog"):
        shutil.copy(SUPPORT / "mock_catalog.sh", made.build / name)
    mock_qemu = shlex.join([sys.executable, "-S", str(SUPPORT / "mock_qemu.py")])
    made.qemu.write_text(f'#!/bin/sh\nexec {mock_qemu} "$@"\n')
    made.qemu.chmod(0o755)
    for name, value in (("PTWAKE_BUILD", made.build), ("PTWAKE_OVMF", made.build),
                        ("TMPDIR", made.temporary), ("MOCK_SCRIPT", made.script)):
        monkeypatch.setenv(name, str(value))
    return made
