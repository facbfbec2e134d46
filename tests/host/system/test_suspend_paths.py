"""The whole suspend suite, and the soak."""

import re

import pytest

from support.command import QUICK

WITHOUT_S3 = {"suspend.control-soft-reset", "suspend.soft-reset", "suspend.rollback",
              "suspend.idle", "suspend.kexec-jump", "suspend.hibernate", "suspend.shutdown"}
NO_S3 = ("--", "-global", "PIIX4_PM.disable_s3=1")


def not_passed(outcome):
    return {name for name, verdict in outcome.verdicts.items() if verdict != "PASS"}


def lines(kind, outcome):
    return [dict(word.split("=") for word in line.split())
            for line in re.findall(rf"^# {kind}: (.*)$", outcome.stdout, re.MULTILINE)]


def test_every_path_passes_on_several_cpus(ptwake):
    outcome = ptwake(*QUICK, "--smp", "3", "tests=suspend.*")
    assert outcome.status == 0
    assert not_passed(outcome) == set()
    assert "suspend.soak" not in outcome.verdicts
    assert {window["cpu"] for window in lines("window", outcome)
            if window["test"] == "suspend.all-cpus-normal"} == {"0", "1", "2"}


def test_every_path_passes_with_single_entry_topa_and_slack(ptwake):
    outcome = ptwake(*QUICK, "--cpu", "broadwell", "--slack", "--smp", "2", "tests=suspend.*")
    assert outcome.status == 0
    assert not_passed(outcome) == {"suspend.control-single", "suspend.snapshot-single",
                                   "suspend.filters", "suspend.edge-region-end",
                                   "suspend.edge-table-end"}


def test_without_s3_the_other_paths_run_and_are_no_s3_pass(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.*", *NO_S3)
    assert outcome.status == 77
    assert not WITHOUT_S3 & not_passed(outcome)


def test_the_software_reset_needs_the_fix(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.soft-reset", "without=invalidate", *NO_S3)
    assert outcome.verdicts["suspend.soft-reset"] == "FAIL"


def test_a_machine_that_keeps_its_state_passes_no_s3_test(ptwake):
    outcome = ptwake(*QUICK, "--fault", "keep-state", "--smp", "2", "tests=suspend.*")
    assert outcome.status == 77


def test_a_reader_is_woken_whenever_its_buffer_fills(ptwake):
    """Among so many long stretches with interrupts off, some fill it with a wake-up pending."""
    assert ptwake(*QUICK, "tests=suspend.rollback", "cycles=10").status == 0


def test_a_wild_write_is_reported_by_its_exact_address(ptwake):
    outcome = ptwake(*QUICK, "--fault", "wild-write", "--smp", "2", "scan=all", "seed=1",
                     "tests=suspend.snapshot-topa")
    assert outcome.status == 1
    assert "at 0x8000a40-0x8000a57 (free RAM)" in outcome.results["suspend.snapshot-topa"].reason
    assert outcome.verdicts["host.emulator-log"] == "PASS"


@pytest.fixture(scope="module")
def soak(ptwake):
    return ptwake(*QUICK, "--smp", "2", "tests=suspend.soak", "cycles=40", "seed=7")


def test_the_soak_varies_its_cycles_in_constant_memory(soak):
    assert soak.status == 0
    cycles = lines("cycle", soak)
    assert [int(cycle["n"]) for cycle in cycles] == list(range(1, 41))
    assert {cycle["mode"] for cycle in cycles} == {"off", "snapshot-single", "snapshot-topa",
                                                   "normal-topa"}
    assert {cycle["tracers"] for cycle in cycles} == {"0", "1", "2"}
    first, last = lines("progress", soak)
    assert (first["heap_used"], first["free"]) == (last["heap_used"], last["free"])


def test_each_cycle_times_its_phases_and_callbacks(soak):
    timings = [timing for timing in lines("timing", soak) if timing["n"] == "17"]
    assert {"cpus-offline", "syscore-resume", "thaw"} <= {timing.get("phase") for timing in timings}
    assert {"intel_pt.suspend", "lapic.resume"} <= {timing.get("callback") for timing in timings}


def test_a_replay_line_replays_its_cycle_alone(ptwake, soak):
    line = re.findall(r"^# replay: (.*normal-topa.*)$", soak.stdout, re.MULTILINE)[-1]
    again = ptwake(*QUICK, "--smp", "2", *line.split())
    assert again.status == 0
    assert re.findall(r"^# replay: (.*)$", again.stdout, re.MULTILINE) == [line]


def test_a_soak_stops_at_its_first_failure(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.soak", "duration=600", "mode=snapshot-topa",
                     "without=save-offsets")
    assert outcome.results["suspend.soak"].reason.startswith("cycle 1: the trace resumed at")


def test_a_soak_ends_with_its_duration(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.soak", "duration=1", "mode=off")
    assert outcome.status == 0
    assert {cycle["mode"] for cycle in lines("cycle", outcome)} == {"off"}


def test_a_soak_that_happened_never_to_trace_is_no_pass(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.soak", "seed=8")
    assert [cycle["mode"] for cycle in lines("cycle", outcome)] == ["off"]
    assert outcome.status == 77


@pytest.mark.parametrize("words, reason", [
    (("--fault", "lost-pmi", "mode=normal-topa"), "no PMI came"),
    (("inject=trace-ends", "mode=snapshot-topa"), "no trace had reached offset"),
])
def test_a_soak_sees_a_trace_that_ends_after_the_wake(ptwake, words, reason):
    outcome = ptwake(*QUICK, "tests=suspend.soak", *words)
    assert outcome.status == 1
    assert reason in outcome.results["suspend.soak"].reason


def test_a_sleep_with_no_trace_in_it_does_not_answer_for_a_skipped_test(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.refused,suspend.all-cpus-normal")
    assert outcome.verdicts["suspend.refused"] == "PASS"
    assert outcome.status == 77
