"""The whole suspend suite, and the soak."""

import re
import statistics

import pytest

from support.command import QUICK
from support.notes import lines
from support.soaks import assert_sound, draw

WITHOUT_S3 = {"suspend.control-soft-reset", "suspend.soft-reset", "suspend.rollback",
              "suspend.idle", "suspend.kexec-jump", "suspend.hibernate", "suspend.shutdown"}
NO_S3 = ("--", "-global", "PIIX4_PM.disable_s3=1")


def not_passed(outcome):
    return {name for name, verdict in outcome.verdicts.items() if verdict != "PASS"}


def test_every_path_passes_on_several_cpus(ptwake):
    outcome = ptwake(*QUICK, "--smp", "3", "--counter", "tests=suspend.*")
    assert outcome.status == 0
    assert not_passed(outcome) == set()
    assert "suspend.soak" not in outcome.verdicts
    assert {window["cpu"] for window in lines(outcome, "window")
            if window["test"] == "suspend.all-cpus-normal"} == {"0", "1", "2"}


def test_every_path_passes_with_single_entry_topa_and_slack(ptwake):
    outcome = ptwake(*QUICK, "--cpu", "broadwell", "--slack", "--smp", "2", "--counter",
                     "tests=suspend.*")
    assert outcome.status == 0
    assert not_passed(outcome) == {"suspend.control-single", "suspend.snapshot-single",
                                   "suspend.filters", "suspend.edge-region-end",
                                   "suspend.edge-table-end", "suspend.edge-end-entry",
                                   "suspend.control-group"}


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


def test_a_wild_write_is_shown_by_its_address_and_its_bytes(ptwake):
    outcome = ptwake(*QUICK, "--fault", "wild-write", "--mem", "160M", "scan=auto",
                     "tests=suspend.snapshot-single")
    assert "# end: status=1" in outcome.stdout
    assert outcome.verdicts["host.emulator-log"] == "PASS"
    assert outcome.results["suspend.control-single"].reason.count("0x8000a40-0x8000a57") == 1
    assert "(free RAM)" in outcome.results["suspend.snapshot-single"].reason
    assert "# free RAM afterwards:\n#   08000a40: 02 82 02 82" in outcome.stdout
    assert len(set(re.findall(r"^# page 0 \w+:\n(.*)", outcome.stdout, re.MULTILINE))) == 2


@pytest.fixture(scope="module")
def soak(ptwake):
    return ptwake(*QUICK, "--smp", "2", "tests=suspend.soak", "cycles=24", "seed=7")


def test_the_soak_varies_its_cycles_in_constant_memory(soak):
    assert soak.status == 0
    cycles = lines(soak, "cycle")
    assert [int(cycle["n"]) for cycle in cycles] == list(range(1, 25))
    assert {cycle["mode"] for cycle in cycles} == {"off", "snapshot-single", "snapshot-topa",
                                                   "normal-topa"}
    assert {cycle["tracers"] for cycle in cycles} == {"0", "1", "2"}
    first, last = lines(soak, "progress")
    assert (first["heap_used"], first["free"]) == (last["heap_used"], last["free"])


def test_each_cycle_times_its_phases_and_callbacks(soak):
    timings = [timing for timing in lines(soak, "timing") if timing["n"] == "17"]
    assert {"cpus-offline", "syscore-resume", "thaw"} <= {timing.get("phase") for timing in timings}
    assert {"intel_pt.suspend", "lapic.resume"} <= {timing.get("callback") for timing in timings}


def test_a_replay_line_replays_its_cycle_alone(ptwake, soak):
    line = re.findall(r"^# replay: (.*normal-topa.*)$", soak.stdout, re.MULTILINE)[-1]
    again = ptwake(*QUICK, "--smp", "2", *line.split())
    assert again.status == 0
    assert re.findall(r"^# replay: (.*)$", again.stdout, re.MULTILINE) == [line]


def test_a_summary_leaves_out_lines_but_no_time(ptwake):
    outcome = ptwake(*QUICK, "--smp", "2", "tests=suspend.soak", "cycles=30", "seed=7",
                     "timings=summary", "soak_traces=0")
    assert outcome.status == 0
    single, totals = lines(outcome, "timing"), lines(outcome, "timings")
    assert sum(int(line.get("count", 1)) for line in single + totals
               if line.get("phase") == "thaw") == 30
    # Each time is rounded down by itself.
    assert sum(int(line["us"]) for line in single + totals if "phase" in line) == pytest.approx(
        sum(int(cycle["suspend_us"]) + int(cycle["resume_us"])
            for cycle in lines(outcome, "cycle")), abs=30 * 12)
    logs = re.split(r"(?m)^(?=# step: suspend.soak: cycle \d+: entering)", outcome.stdout)
    assert statistics.median(map(len, logs)) <= 300


@pytest.mark.parametrize("cycles, words", [
    (8, ["seed=3", "mode=normal-topa", "regions=4", "region_size=4k", "offset=1"]),
    (1, ["seed=117249"]),
    (15, draw(41)),
    (15, draw(42)),
], ids=["full-buffer", "full-buffer-by-chance", "drawn-41", "drawn-42"])
def test_a_sound_cpu_passes_a_soak_and_every_trace_decodes(cycles, words):
    """`make test-soak-plans` draws many more."""
    assert_sound(cycles, *words)


def test_a_soak_stops_at_its_first_failure(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.soak", "duration=600", "mode=snapshot-topa",
                     "without=save-offsets")
    assert outcome.results["suspend.soak"].reason.startswith("cycle 1: the trace resumed at")


def test_a_soak_with_pt_off_needs_no_pt_and_ends_with_its_duration(ptwake):
    outcome = ptwake(*QUICK, "--cpu", "none", "tests=suspend.soak", "duration=1", "mode=off")
    assert outcome.status == 0
    assert {cycle["mode"] for cycle in lines(outcome, "cycle")} == {"off"}


def test_a_soak_that_happened_never_to_trace_is_no_pass(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.soak", "seed=8")
    assert [cycle["mode"] for cycle in lines(outcome, "cycle")] == ["off"]
    assert outcome.status == 77


@pytest.mark.parametrize("words, reason", [
    (("--fault", "lost-pmi", "mode=normal-topa"), "no PMI came"),
    (("inject=trace-ends", "mode=snapshot-topa"), "no trace had reached offset"),
    # A ring so small that the wake itself laps it.
    (("inject=trace-ends", "mode=snapshot-topa", "regions=2", "region_size=4k"),
     "no trace had reached offset"),
    # A ring of one page, which the trace's last bytes change.
    (("inject=trace-ends", "mode=snapshot-topa", "regions=1", "region_size=4k"),
     "no trace had reached offset"),
])
def test_a_soak_sees_a_trace_that_ends_after_the_wake(ptwake, words, reason):
    outcome = ptwake(*QUICK, "tests=suspend.soak", *words)
    assert outcome.status == 1
    assert reason in outcome.results["suspend.soak"].reason


def test_a_sleep_with_no_trace_in_it_does_not_answer_for_a_skipped_test(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.refused,suspend.all-cpus-normal")
    assert outcome.verdicts["suspend.refused"] == "PASS"
    assert outcome.status == 77
