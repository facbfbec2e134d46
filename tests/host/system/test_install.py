"""An installed ptwake, and one from the archive, work with no checkout."""

import os
import subprocess

import pytest

from support.command import QUICK, ROOT

VERSION = (ROOT / "VERSION").read_text().strip()


def make(*words):
    """Other tests are using the products, so they must not be built again."""
    subprocess.run(["make", "--assume-old=all", "-C", ROOT, *words], check=True,
                   env={"PATH": os.environ["PATH"]})


def install(folder):
    make("install", f"DESTDIR={folder}/staged", "PREFIX=/opt/my tools")
    return (folder / "staged/opt/my tools").rename(folder / "moved, later")


def unpack(folder):
    make("dist")
    subprocess.check_call(["tar", "-xf", ROOT / f"build/ptwake-{VERSION}.tar.gz", "-C", folder])
    return folder / f"ptwake-{VERSION}"


@pytest.mark.parametrize("obtain", [install, unpack])
def test_it_runs_the_main_job_from_any_folder(tmp_path, obtain):
    prefix = obtain(tmp_path)
    opened = tmp_path / "opened"

    def ptwake(*words):
        return subprocess.check_output(
            ["strace", "--seccomp-bpf", "-f", "-e", "trace=%file", "-o", opened, "ptwake", *words],
            cwd=tmp_path, env={"PATH": f"{prefix}/bin:/usr/bin:/bin"}, text=True, timeout=300)

    name, version, build = ptwake("--version").split()
    log = ptwake(*QUICK, "--out", "results")
    assert f"# ptwake: version={VERSION} " in log and "suspend.snapshot-topa\n" in log
    assert (name, version) == ("ptwake", VERSION) and build.replace("build", "kernel") in log
    assert (tmp_path / f"results/kernels/{build.removeprefix('build=0x')}.elf").is_file()
    assert (tmp_path / "results/report.html").is_file()
    assert (prefix / "lib/ptwake/build/ptwake.iso").is_file()
    assert str(prefix) in opened.read_text() and f'"{ROOT}/' not in opened.read_text()
    assert (prefix / "share/doc/ptwake/docs/reference/command.md").is_file()


def test_uninstall_leaves_no_file(tmp_path):
    make("install", f"HOME={tmp_path}", "PREFIX=~/")
    assert (tmp_path / "bin/ptwake").exists()
    make("uninstall", f"PREFIX={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []
