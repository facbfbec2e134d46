"""The host command's usage errors, and the commands that boot nothing."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from support.command import ROOT, ptwake


def test_the_version_needs_no_build(mocks):
    version = (ROOT / "VERSION").read_text().strip()
    assert ptwake("--version").stdout == f"ptwake {version} build=unknown\n"


def test_a_damaged_installation_is_no_failed_test(tmp_path):
    alone = shutil.copy(ROOT / "tools/ptwake", tmp_path)
    done = subprocess.run([sys.executable, "-I", alone, "--version"], capture_output=True)
    assert done.returncode == 3 and b"ptwake_host" in done.stderr


@pytest.mark.parametrize("line, result", [
    ("ok 2 suspend.a-b", "ok"), ("ok 2 suspend.a-b # SKIP why", "SKIP"),
    ("not ok 2 suspend.a-b # FAIL why", "not ok"), ("not ok 2 suspend.a-b # ERROR why", "not ok")])
def test_lava_takes_a_line_that_firmware_cut_for_its_true_result_or_for_none(line, result):
    pattern = re.search(r"pattern: '(.*)'", (ROOT / "tools/lava/job.yaml").read_text())[1]
    assert re.findall(pattern, f"\n{line}\r\n") == [("suspend.a-b", result)]
    for stray in ("[EC] poll done\r\n", "poll done\r\n", "OK\r\n"):
        for at in range(len(line)):
            found = re.findall(pattern, f"\n{line[:at]}{stray}{line[at:]}\r\n")
            assert found in ([], [("suspend.a-b", result)])


@pytest.mark.parametrize("words, named", [
    (["bogus=1"], "bogus=1"),
    (["sleep=1\ncycles=2"], "cannot be printed"),
    (["--cpu", "pentium"], "skylake, broadwell, none"),
    (["--fault", "overrun,log=x"], "overrun, wild-write"),
    (["--cpu", "none", "--slack"], "--cpu none"),
    (["--smp", "0"], "--smp"),
    (["--mem", "lots"], "--mem"),
    (["--timeout", "nan"], "--timeout"),
    (["--image", "no such file"], "no such file"),
    (["--out", "/dev/null/x"], "--out"),
    (["--firm", "bios"], "--firm"),
])
def test_bad_usage_is_named_and_nothing_boots(mocks, words, named):
    outcome = mocks.run([], *words)
    assert (outcome.status, outcome.stdout, mocks.seen) == (2, "", None)
    assert named in outcome.stderr


@pytest.mark.parametrize("name, advice", [
    ("ptwake.img", "run `make`"), ("ptemu.so", "run `make`"), ("ptwake-catalog", "run `make`"),
    ("OVMF_VARS.fd", "apt-get install ovmf"), ("mock qemu", "apt-get install qemu-system-x86")])
def test_a_missing_file_says_what_to_run(mocks, name, advice):
    (mocks.qemu if name == "mock qemu" else mocks.build / name).unlink()
    outcome = mocks.run([])
    assert outcome.status == 3 and name in outcome.stderr and advice in outcome.stderr


def test_list_gives_a_name_and_a_description_a_line(mocks):
    assert ptwake("list", "tests").stdout == "first       One of the tests\nthe-second  Another\n"
    cpus = [line.split()[0] for line in ptwake("list", "cpus").stdout.splitlines()]
    assert cpus == ["skylake", "broadwell", "none"]


def test_qemu_args_are_quoted_for_a_shell(mocks):
    plugin = str(mocks.build / "ptemu.so").replace(",", ",,")
    assert shlex.split(ptwake("qemu-args", "--cpu", "broadwell", "--slack").stdout) == [
        "-accel", "tcg", "-cpu", "qemu64,model-id=broadwell",
        "-plugin", f"file={plugin},cpu=broadwell,slack=on"]


def test_image_writes_a_sparse_file_with_the_options(mocks, tmp_path):
    image = tmp_path / "stick.img"
    assert ptwake("image", "cycles=5", "-o", image, "tests=a.*").status == 0
    config = subprocess.check_output(["mtype", "-i", f"{image}@@1M", "::/ptwake.cfg"], text=True)
    assert config.splitlines() == ["# A comment with no line end", "cycles=5", "tests=a.*"]
    assert image.stat().st_blocks * 512 < image.stat().st_size / 2


@pytest.mark.parametrize("option, status", [("bogus=1", 2), ("cycles=5", 3)])
def test_a_failed_image_leaves_the_old_file(mocks, option, status):
    (mocks.build / "ptwake.img").write_bytes(b"no partition here")
    image = mocks.temporary / "stick.img"
    image.write_text("old")
    assert ptwake("image", option, "-o", image).status == status
    assert list(mocks.temporary.iterdir()) == [image] and image.read_text() == "old"


def test_image_replaces_only_regular_files(mocks, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", ".", "no folder/stick.img"):
        assert ptwake("image", "-o", tmp_path / name).status == 2
    assert (tmp_path / "pipe").is_fifo()
