"""tools/install-packages, with mocks in place of the system's package tools."""

import os
import subprocess

import pytest

from support.command import ROOT


@pytest.fixture
def install(tmp_path):
    """Returns what the script said, and the commands that it ran."""
    def install(*packages, system="debian", user=0):
        calls = tmp_path / "calls"
        calls.touch()
        (tmp_path / "os-release").write_text(f"ID={system}\n")
        for name, body in {"dpkg-query": 'case $4 in have-*) echo installed ;; esac',
                           "id": f"echo {user}",
                           "apt-get": f'echo apt-get "$@" >>"{calls}"',
                           "sudo": f'printf "sudo " >>"{calls}"; "$@"'}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        environment = {"PATH": f"{tmp_path}:{os.defpath}", "OS_RELEASE": tmp_path / "os-release"}
        done = subprocess.run([ROOT / "tools/install-packages", *packages], env=environment,
                              capture_output=True, text=True, check=True)
        return done.stderr, calls.read_text().splitlines()
    return install


def test_with_nothing_missing_nothing_happens(install):
    assert install("have-a", "have-b") == ("", [])


@pytest.mark.parametrize("user, program", [(0, "apt-get"), (1000, "sudo")])
def test_only_what_is_missing_is_named_and_installed(install, user, program):
    said, calls = install("b", "have-a", "a", "b", user=user)
    assert said == "Installing Debian packages: a b\n"
    assert [call.split()[0] for call in calls] == [program, program]
    assert calls[1].endswith("install --no-install-recommends a b")


def test_other_systems_get_a_list(install):
    said, calls = install("a", "have-b", system="fedora")
    assert said.endswith("equivalents of: a\n") and calls == []
