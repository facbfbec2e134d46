"""Fixtures for the tests that boot the real image in QEMU."""

import pytest

from support import command


@pytest.fixture(scope="session")
def ptwake():
    """ptwake("run", "--cpu", "none") runs tools/ptwake, and returns a command.Outcome."""
    return command.ptwake
