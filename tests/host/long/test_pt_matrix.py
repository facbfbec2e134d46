"""Every profile, with and without slack; each step of the offset; and every fingerprint."""

import pytest

from support.command import QUICK, ptwake
from support.pt_suite import ERRATA, fingerprint, run_sound

BOTH_SUITES = "tests=pt.*,suspend.*"
SLACK = pytest.mark.parametrize("slack", [(), ("--slack",)], ids=["exact", "slack"])


@SLACK
@pytest.mark.parametrize("profile", ERRATA)
def test_a_sound_cpu_passes(profile, slack):
    run_sound(profile, *slack, BOTH_SUITES)


@SLACK
@pytest.mark.parametrize("step", ["32", "64"])
@pytest.mark.parametrize("profile", ["broadwell", "icelake"])
def test_a_coarser_offset_passes(profile, step, slack):
    outcome = run_sound(profile, "--offset-step", step, *slack, BOTH_SUITES)
    assert f"the output offset moves in steps of {step} bytes" in outcome.stdout


@pytest.mark.parametrize("profile", ERRATA)
def test_a_fingerprint_survives_the_round_trip(profile, tmp_path):
    words = ("--smp", "2", "tests=pt.fingerprint")
    first = ptwake(*QUICK, "--cpu", profile, "--out", tmp_path, *words)
    second = ptwake(*QUICK, "--cpu-from", tmp_path, *words)
    assert first.status == second.status == 0
    assert fingerprint(first) and fingerprint(first) == fingerprint(second)
