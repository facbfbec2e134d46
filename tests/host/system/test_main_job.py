"""The default run, on each machine and firmware, and what it does when it cannot run."""

import re
from collections import Counter

import pytest

from support.command import QUICK
from support.main_job import FAULTS, assert_caught
from support.notes import lines

MAIN_JOB = ["suspend.pt-off", "suspend.control-single", "suspend.control-topa",
            "suspend.snapshot-single", "suspend.snapshot-topa", "suspend.normal-topa"]
HOST_CHECKS = ["host.emulator-log", "host.decode"]


@pytest.fixture(scope="module")
def default_run(ptwake):
    """As `make run` does it: q35, UEFI, and the RTC's own alarm."""
    return ptwake("run")


def dump_after(title, log):
    rows = re.search(rf"^# {title}.*:\n((?:#   [0-9a-f]{{8}}:.*\n)+)", log, re.MULTILINE)[1]
    return bytes.fromhex("".join(row.partition(":")[2] for row in rows.splitlines()))


def test_the_main_job_passes_and_says_what_it_saw(default_run):
    assert default_run.status == 0
    assert default_run.verdicts == dict.fromkeys(MAIN_JOB + HOST_CHECKS, "PASS")
    summary = " ".join(default_run.stderr.split())
    assert re.search(r"unfixed driver \([^)]*\) overwrote physical page 0", summary)
    assert re.search(r"The fixed driver \([^)]*\) wrote no stray byte", summary)
    assert "# platform: emulation" in default_run.stdout
    assert "# boot: through UEFI," in default_run.stdout
    assert "# estimate: 6 sleeps of 2 s" in default_run.stdout


def test_every_sleep_lasted_until_the_alarm(default_run):
    seconds = re.findall(r"^# wake \d+: after (\d+) s", default_run.stdout, re.MULTILINE)
    assert len(seconds) == len(MAIN_JOB)
    assert min(map(int, seconds)) >= 2


def test_the_control_shows_page_0_and_the_nonsense_head(default_run):
    log = default_run.stdout
    before, after = dump_after("page 0 before", log), dump_after("page 0 afterwards", log)
    assert len(before) == len(after) > 64
    assert sum(old != new for old, new in zip(before, after)) > 64
    assert b"\x02\x82" * 8 in dump_after("the decoy afterwards", log)
    assert len(re.findall(r"^# nonsense AUX head: .* OUTPUT_BASE=0x0 ", log, re.MULTILINE)) == 2


def test_a_pass_names_what_was_scanned(default_run):
    for zone in ("page 0: 0x0-0xfff", "low memory: 0x", "the decoy: 0x", "guard pages: 0x",
                 "(stripes of )?free RAM: 0x"):
        assert re.search(f"# scanned: {zone}", default_run.stdout)


def test_pc_with_uefi_and_all_of_memory(ptwake):
    outcome = ptwake("run", "--machine", "pc", "--wake", "now", "--mem", "128M", "scan=all",
                     "tests=suspend.snapshot-topa")
    assert outcome.status == 0
    assert "# scanned: free RAM: 0x" in outcome.stdout


def test_the_chosen_cpus_all_trace_in_every_cycle(ptwake):
    outcome = ptwake(*QUICK, "--smp", "3", "on_cpus=2", "cycles=4")
    assert outcome.status == 0
    assert Counter(window.get("cpu") for window in lines(outcome, "window")) == {
        None: 4 + 2, "0": 3 * 4, "2": 3 * 4}


def test_with_no_time_for_all_of_memory_the_stripes_move_on_to_a_wild_write(ptwake):
    outcome = ptwake(*QUICK, "--fault", "wild-write", *FAULTS["wild-write"].flags, "scan_ms=40",
                     "tests=suspend.snapshot-single", "cycles=1000")
    assert "0x8000a40-0x8000a57 (free RAM)" in outcome.results["suspend.snapshot-single"].reason
    assert "# scanned: stripes of free RAM: 0x" in outcome.stdout
    (scope,) = lines(outcome, "scope")
    assert int(scope["watched"]) < int(scope["covered"]) < int(scope["ram"])


@pytest.mark.parametrize("fault", ["late-flush", "ignore-stop", "shared-msrs"])
def test_the_machine_catches_a_fault_by_itself(ptwake, fault):
    """`make test-suspend-matrix` tries every such fault on every profile."""
    outcome = ptwake(*QUICK, "--fault", fault, *FAULTS[fault].flags)
    assert_caught(outcome, fault)


def test_single_entry_topa(ptwake):
    outcome = ptwake(*QUICK, "--cpu", "broadwell")
    assert outcome.status == 0
    assert {name for name, verdict in outcome.verdicts.items() if verdict != "PASS"} == {
        "suspend.control-single", "suspend.snapshot-single"}


def test_dead_power_management_ports_are_an_error_not_a_sleep(ptwake):
    outcome = ptwake(*QUICK, "--machine", "q35")
    assert outcome.status == 3
    assert [outcome.verdicts[name] for name in MAIN_JOB] == ["PASS"] + 5 * ["ERROR"]
    assert "did not sleep" in outcome.results["suspend.normal-topa"].reason
    assert outcome.verdicts["host.emulator-log"] == "PASS"


def test_no_pt_is_a_skip_though_the_machine_slept(ptwake):
    outcome = ptwake(*QUICK, "--cpu", "none")
    assert outcome.status == 77
    assert outcome.verdicts["suspend.pt-off"] == "PASS"
    assert outcome.results["suspend.snapshot-topa"] == ("SKIP", "the CPU has no Intel PT")


def test_no_s3_is_a_skip(ptwake):
    outcome = ptwake(*QUICK, "--", "-global", "PIIX4_PM.disable_s3=1")
    assert outcome.status == 77
    for name in MAIN_JOB:
        assert outcome.verdicts[name] == "SKIP"
        assert "_S3" in outcome.results[name].reason
