"""Runs each C unit test program as one test."""

import subprocess

import pytest

from support.command import DEADLINE_SECONDS, ROOT

# By source, so that a program that was never built fails and a stale one does not run.
PROGRAMS = sorted(source.stem for source in (ROOT / "tests/host/unit").glob("test_*.c"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    program = ROOT / "build/unit" / name
    assert program.is_file(), f"{program} is missing: run `make test-products`"
    assert subprocess.run([program], cwd=ROOT, timeout=DEADLINE_SECONDS).returncode == 0
