"""Faults put into ptwake itself, and options that its kernel must refuse."""

import re
import shutil
import subprocess

import pytest

from support.command import QUICK, ROOT
from support.notes import lines


@pytest.mark.parametrize("injection, message, function", [
    ("hang", "hang: no progress for 1 s", "spin_for_ever"),
    ("bad-pointer", "page fault", "write_bad_pointer"),
    ("stack-overflow", "double fault", "overflow_stack"),
])
def test_a_crash_gives_registers_and_a_backtrace(ptwake, injection, message, function):
    deadline = ["deadline=1"] if injection == "hang" else []
    outcome = ptwake(*QUICK, f"inject={injection}", *deadline)
    assert outcome.status == 3
    assert f"# panic: {message}" in outcome.stdout
    assert re.search(r"^# RIP [0-9a-f]{16} RSP", outcome.stdout, re.MULTILINE)
    assert re.search(rf"# backtrace:\n#   \w+ {function}\+.*\n(#   .*\n)*#   \w+ kernel_main\+",
                     outcome.stdout)


@pytest.mark.parametrize("injection", ["triple-fault", "silent-hang"])
def test_a_crash_with_no_last_words_names_the_last_step(ptwake, injection):
    outcome = ptwake(*QUICK, "--timeout", "15", f"inject={injection}")
    assert outcome.status == 3
    assert "last step: suspend.pt-off: starting" in outcome.results["suspend.pt-off"].reason


@pytest.mark.parametrize("injection, test, verdict, reason", [
    ("refuse-suspend", "suspend.snapshot-topa", "ERROR", "did not sleep: the suspend callback"),
    ("lose-register", "suspend.pt-off", "FAIL", "DR1 after the sleep: expected 0x"),
    ("scribble-once", "suspend.snapshot-topa", "ERROR", "(low memory), cause unknown"),
    ("lap", "suspend.snapshot-topa", "ERROR", "ran too far after the wake"),
    ("trace-error", "suspend.normal-topa", "FAIL", "(Error"),
    ("trace-ends", "suspend.snapshot-topa", "FAIL", "no trace had reached offset"),
    ("scribble-once,false-trace", "suspend.snapshot-topa", "FAIL", "at 0x1000-0x1003 (low memory)"),
    ("no-freeze", "suspend.threads", "FAIL", "ran while frozen"),
])
def test_an_injected_fault_is_noticed(ptwake, injection, test, verdict, reason):
    outcome = ptwake(*QUICK, f"inject={injection}", f"tests={test}")
    assert outcome.status == {"FAIL": 1, "ERROR": 3}[verdict]
    assert outcome.verdicts[test] == verdict
    assert reason in outcome.results[test].reason


def test_a_blind_checker_passes_nothing_and_the_emulator_says_so(ptwake):
    outcome = ptwake(*QUICK, "inject=blind", "tests=suspend.snapshot-single")
    assert "the checker is blind" in outcome.results["suspend.control-single"].reason
    assert outcome.verdicts["suspend.control-single"] == "ERROR"
    assert outcome.verdicts["suspend.snapshot-single"] == "ERROR"
    assert outcome.verdicts["host.emulator-log"] == "FAIL"


def test_a_change_that_recurs_with_pt_off_is_a_finding_though_it_looks_like_trace(ptwake):
    outcome = ptwake(*QUICK, "inject=scribble,false-trace", "tests=suspend.snapshot-topa")
    assert outcome.status == 0
    (found,) = [line for line in lines(outcome, "found") if line["subject"] == "awake"]
    assert (found["kind"], found["range"], found["type"]) == ("memory", "0x1000+0x4", "free")
    assert len(bytes.fromhex(found["bytes"])) == 4
    assert [window["buffer"] == "none" for window in lines(outcome, "window")] == [
        False, True, False]
    assert "# excluded: 0x1000-0x1fff, which changed with PT off" in outcome.stdout


def test_a_buffer_that_changed_in_the_sleep_is_not_held_against_the_cpu(ptwake):
    outcome = ptwake(*QUICK, "inject=flip-buffer", "tests=suspend.snapshot-single")
    flipped = int(lines(outcome, "window")[-1]["buffer"].split("+")[0], 16) + 0x40
    assert outcome.status == 3
    assert f"during the sleep, at {flipped:#x}" in outcome.results["suspend.snapshot-single"].reason
    assert f"{flipped:#x}+0x1" in [line.get("range") for line in lines(outcome, "found")]


def test_a_cycle_that_showed_nothing_is_run_again(ptwake):
    outcome = ptwake(*QUICK, "inject=die-once,slow-descent",
                     "tests=suspend.snapshot-topa,suspend.normal-topa,suspend.threads")
    assert [outcome.verdicts[f"suspend.{name}"] for name in ("snapshot-topa", "threads")] == [
        "PASS", "PASS"]
    assert outcome.verdicts["suspend.normal-topa"] == "FAIL", "the erratum is rare"
    assert re.search(r"^# erratum: test=suspend.snapshot-topa .*SKL171", outcome.stdout, re.M)
    cycles = [(cycle["mode"], cycle["n"]) for cycle in lines(outcome, "cycle")]
    assert cycles[:5] == 2 * [("snapshot-topa", "1")] + [("normal-topa", "1")] + 2 * [("off", "1")]


def test_an_erratum_excuses_no_other_model(ptwake):
    outcome = ptwake(*QUICK, "--cpu", "alderlake", "inject=die-once", "tests=suspend.snapshot-topa")
    assert outcome.verdicts["suspend.snapshot-topa"] == "FAIL"


@pytest.mark.parametrize("line, message", [
    ("cylces=3", 'unknown option "cylces"'),
    ("sleep=1", "sleep=1: must be a number from 2 to 3600"),
    ("tests=suspend.nothing*", '"suspend.nothing*" matches no test'),
])
def test_the_kernel_itself_refuses_a_bad_option(ptwake, tmp_path, line, message):
    image, config = tmp_path / "stick.img", tmp_path / "ptwake.cfg"
    shutil.copyfile(ROOT / "build/ptwake.img", image)
    config.write_text(line + "\n")
    subprocess.run(["mcopy", "-o", "-i", f"{image}@@1M", config, "::/ptwake.cfg"], check=True)
    outcome = ptwake(*QUICK, "--image", image)
    assert outcome.status == 2
    assert message in outcome.stdout
    assert "entering S3" not in outcome.stdout
