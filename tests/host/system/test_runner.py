"""Choosing and repeating tests, a lab's own MSR writes, and the scope of a verdict."""

import json
import re

import pytest

from support import notes
from support.command import QUICK

NO_S3 = ("--", "-global", "PIIX4_PM.disable_s3=1")
# PacketByteCnt in IA32_RTIT_STATUS: a sleep resets it, and any value is harmless.
WRITE = "0x571:0x1000000000"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture(scope="module")
def looped(ptwake, folder):
    return ptwake(*QUICK, "--smp", "2", "--out", folder, "tests=suspend.snapshot-*", "loop=3",
                  "skip=*.snapshot-single", "regions=3", "label=Büro", f"wrmsr={WRITE}")


def test_loop_repeats_what_was_asked_for_and_skip_leaves_out_the_rest(looped):
    assert looped.status == 0
    assert [name for name in looped.verdicts if name.startswith("suspend.")] == [
        "suspend.control-topa", "suspend.snapshot-topa"]
    assert notes.lines(looped, "loop") == [{"rounds": "3", "of": "3"}]


def test_the_verdict_states_its_scope(looped):
    [scope] = notes.lines(looped, "scope")
    assert (scope["state"], scope["sleeps"], scope["cpus"]) == ("S3", "4", "2")
    assert 500_000 < int(scope["watched"]) < 2_000_000 < int(scope["ram"])
    assert {"S4", "pt-suite", "skipped-tests"} <= set(scope["untested"].split(","))
    assert "# covered: S3, 4 sleeps, 2 CPUs (2 traced), 1 of " in looped.stdout


def test_the_header_has_the_label_the_date_and_the_cpus(looped, folder):
    header = json.loads((folder / "results.json").read_text())["runs"][0]["header"]
    assert header["label"] == "Büro"
    assert re.search(r"^# date: 20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d$", looped.stdout, re.MULTILINE)
    assert "# cpus: count=2 types=any:2" in looped.stdout


def test_an_option_that_no_test_reads_is_named(looped):
    assert notes.lines(looped, "ignored") == [{"options": "regions"}]


def test_the_reports_tell_of_a_write(looped, folder):
    assert WRITE in looped.stderr
    assert WRITE in (folder / "report.html").read_text()


def test_a_write_is_made_on_each_cpu_after_each_wake(looped):
    # The boot CPU's shows where the unfixed driver starts again; the other's, as it comes back.
    for place in ("at=restart cpu=0", "at=wake cpu=1"):
        assert re.search(f"# registers: {place} ctl=\\w+ status=0x1000000000 ", looped.stdout)


def test_loop_ends_at_the_first_failure(ptwake):
    outcome = ptwake(*QUICK, "--fault", "overrun", "tests=pt.single-*", "loop=50", "cycles=9")
    assert outcome.status == 1
    failed = next(result for result in outcome.results.values() if result.verdict == "FAIL")
    assert failed.reason.startswith("round 1: ")
    assert re.findall(r"^# loop: (.*)", outcome.stdout, re.MULTILINE)[-1] == "rounds=1 of=50"
    assert "options: cycles; loop=N repeats any test" in outcome.stdout


@pytest.mark.parametrize("option, why", [
    ("wrmsr=0x560:0x1", "wrmsr=0x560:0x1 faults on cpu 0"),
    ("on_cpus=0-1", "the 1 that are online, counted from 0; the options come from ptwake.cfg")])
def test_what_the_machine_cannot_do_is_refused_before_any_sleep(ptwake, option, why):
    outcome = ptwake(*QUICK, option)
    assert outcome.status == 2 and why in outcome.stderr
    assert "# window:" not in outcome.stdout


def test_a_sleep_that_was_asked_for_and_not_made_is_a_skip(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.pt-off,suspend.idle", *NO_S3)
    assert outcome.verdicts["suspend.idle"] == "PASS"
    assert outcome.status == 77
    assert "tests=pt.*" in notes.lines(outcome, "scope")[0]["instead"]
