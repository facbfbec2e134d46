"""The main job against each fault, and the whole suspend suite, on every CPU that is emulated."""

import pytest

from support.command import QUICK, ptwake
from support.main_job import FAULTS, assert_caught
from support.soaks import PROFILES, WITHOUT_SINGLE_RANGE

CPUS = [("--cpu", name) for name in PROFILES + WITHOUT_SINGLE_RANGE]


def test_no_profile_is_left_out():
    listed = {line.split()[0] for line in ptwake("list", "cpus").stdout.splitlines()}
    assert listed == {name for _, name in CPUS} | {"none"}


@pytest.mark.parametrize("cpu", CPUS, ids=" ".join)
@pytest.mark.parametrize("fault", FAULTS)
def test_the_machine_catches_a_fault_by_itself(fault, cpu):
    assert_caught(ptwake(*QUICK, *cpu, "--fault", fault, *FAULTS[fault].flags), fault)


@pytest.mark.parametrize("flags", [*CPUS, *[(*cpu, "--slack") for cpu in CPUS],
                                   ("--offset-step", "32"), ("--offset-step", "64")], ids=" ".join)
def test_a_sound_cpu_passes_the_suite(flags):
    outcome = ptwake(*QUICK, *flags, "--smp", "2", "tests=suspend.*")
    assert outcome.status == 0
    assert "kind=trace-registers" not in outcome.stdout


def test_deadlines_grow_with_the_machine():
    outcome = ptwake(*QUICK, "--smp", "70", "--timeout", "3600", "answer_ms=600000",
                     "tests=suspend.threads,suspend.normal-topa", deadline=3600)
    assert outcome.status == 0
    assert "on 70 CPUs" in outcome.stdout
