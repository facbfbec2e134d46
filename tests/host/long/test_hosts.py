"""`make test-hosts`: the README's two commands on a fresh Debian 12 and a fresh Debian 13."""

import os
import re
import shutil
import subprocess

import pytest

from support.command import ROOT

DEADLINE_SECONDS = 3600


def mirror():
    """The one that this system's apt has for Debian's own packages."""
    found = subprocess.check_output(
        ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"], text=True).split()
    assert found, "apt knows no mirror of Debian: run `apt-get update` first"
    return found[0]


@pytest.fixture(scope="module", params=["bookworm", "trixie"])
def make(request, tmp_path_factory):
    """Runs make on a copy of the source, in a system that has only its base and make."""
    assert os.geteuid() == 0, "debootstrap and chroot work only as root"
    root = tmp_path_factory.mktemp(request.param)
    subprocess.run(["debootstrap", "--variant=minbase", "--include=make", request.param, root,
                    mirror()], check=True, stdout=subprocess.DEVNULL)
    shutil.copytree(ROOT, root / "ptwake", symlinks=True,
                    ignore=shutil.ignore_patterns("build", ".git", "__pycache__", ".*_cache"))
    # A package must not start its service on this computer.
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (root / "usr/sbin/policy-rc.d").chmod(0o755)

    def make(target):
        # The mounts and the processes are in namespaces of their own, and end with the command.
        done = subprocess.run(
            ["unshare", "--kill-child", "--pid", f"--mount-proc={root}/proc", "sh", "-ec",
             'mount --rbind /dev "$0/dev"; exec chroot "$0" make -C /ptwake "$1"', root, target],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"}, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=DEADLINE_SECONDS)
        assert done.returncode == 0, done.stdout[-5000:]
        return done.stdout
    return make


def test_make_run(make):
    assert "Verdict: PASS" in make("run")


def test_make_test(make):
    assert re.search(r"^[1-9]\d* passed, 0 failed", make("test"), re.MULTILINE)
