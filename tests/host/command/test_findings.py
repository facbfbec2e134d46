"""Findings as data: how they are gathered and shown, and how a baseline is compared with them."""

import json

import pytest

from ptwake_host.log.transcript import Transcript
from ptwake_host.reports import document, junit, text
from ptwake_host.reports.baseline import compare
from ptwake_host.reports.overview import Report
from ptwake_host.reports.page import layout
from support import logs

PASSING = {"suspend.a": "PASS", "suspend.b": "PASS"}
RELEASED = "version=0.1.0 run=00000000000000bb"
WINDOW = "window: test=suspend.a wake=1 from=0x1 to=0x2 buffer=none stray=none traced=0"
LOW, ALL = ["scanned: low memory: 0x0-0x9efff"], ["scanned: free RAM: 0x0-0xfffffff"]
CHECKED = ["checked: kind=lock subject=msr:0x3a,smramc"]
CLOSED, OPEN = ["locks: closed=smramc,msr:0x3a open="], ["locks: closed=smramc open=msr:0x3a"]


def found(words, sentence="something changed"):
    return [f"finding: {sentence}", f"found: {words} test=suspend.a"]


def lock(cpus="0", after="0x4"):
    return found(f"kind=lock subject=msr:0x3a before=0x5 after={after} cpus={cpus}", "lock open")


def memory(span):
    return found(f"kind=memory subject=asleep range={span} type=conventional bytes=c0ffee",
                 f"changed {span}")


def scattered(pages):
    return memory("0x1000+0x8") + memory(f"0x100000+0x800000 amount={pages}")


def old_memory(spans):
    return [f"finding: firmware changed memory during the sleep: {spans}"]


OLD_LOCK = ["finding: cpu 0: firmware left the lock open in IA32_FEATURE_CONTROL (MSR 0x3a) after "
            "wake: 0x5 at boot, now 0x4"]
OLD_PAGE = old_memory("0x10-0x1f (page 0)")
SMRR = found("kind=smrr subject=msr:0x1f2 before=0x7b000006 after=0x0")


def judged(notes, verdicts=PASSING, **header):
    transcript = Transcript()
    for line in logs.log(verdicts, [WINDOW, *notes], cpus="count=4", **header):
        transcript.read(line)
    return transcript.finish("log")


def test_sightings_of_one_subject_are_one_finding():
    run = judged([*found("kind=wake subject=early"), *lock("1 cycle=3"), *lock("0,2-3 cycle=4"),
                  *memory("0x1000+0x10"), *memory("0x1004+0x4"), *memory("0x9000+0x8"),
                  "repeated: kind=wake subject=early count=997"])
    saved, = json.loads("".join(document.pieces(Report([run]))))["runs"]
    first, second, third = saved["findings"]
    assert first == {"text": "lock open", "count": 2, "kind": "lock", "subject": "msr:0x3a",
                     "cpus": [0, 1, 2, 3], "test": "suspend.a", "cycle": 3, "amount": None,
                     "before": "0x5", "after": "0x4", "memory": []}
    assert second["memory"] == [
        {"start": start, "size": size, "type": "conventional", "bytes": "c0ffee"}
        for start, size in (("0x1000", 16), ("0x9000", 8))]
    assert "changed 0x1000+0x10 [also 0x9000-0x9007; 3 times" in text.outcome(run)
    assert (third["kind"], third["count"]) == ("wake", 998)


def test_the_worst_stands_first_beside_every_verdict():
    lesser = [line for n in range(250) for line in found(f"kind=other subject={n}", "lesser")]
    run = judged([*lesser, *lock("0-1")])
    shown = [text.outcome(run), text.outcome(run, brief=True),
             *("".join(form.pieces(Report([run] * count)))
               for form in (text, junit, layout) for count in (1, 2))]
    for each in shown:
        assert "lock open [CPUs 0-1; first in suspend.a]" in each
        assert each.index("lock open") < each.index("lesser")
    assert "Every test that ran held. Note: 202 findings." in shown[0]


def test_cpus_that_the_sentence_names_are_not_named_again():
    notes = found("kind=lock subject=a cpus=0-1", "cpus 0-1: open")
    assert "cpus 0-1: open [first in" in text.outcome(judged(notes))


def test_a_log_of_0_1_0_names_every_cpu_and_calls_nothing_whole():
    run = judged([*OLD_LOCK, OLD_LOCK[0].replace("cpu 0", "cpu 1"),
                  "summary: The machine slept in S3 and came back whole."], ptwake=RELEASED)
    assert "[CPUs 0-1; 2 times; first in suspend.a]" in text.outcome(run)
    assert "whole" not in text.outcome(run)


def cycle(suspend_us, resume_us=3000, phase="firmware-prepare"):
    return [f"timing: n=1 phase={phase} us={suspend_us - 90}",
            "timing: n=1 phase=cpus-offline us=90", "timing: n=1 phase=early-restore us=3000",
            f"cycle: n=1 suspend_us={suspend_us} resume_us={resume_us} verdict=pass"]


def stripes(stride):
    return [*LOW, "scanned: stripes of free RAM: 0x100000-0xfffffff", f"stripes: stride={stride}"]


def differences(later, earlier):
    """The one list of the comparison that is not empty, and its one entry."""
    lists = [(name, *texts) for name, texts in vars(compare(later, earlier)).items()
             if name != "run" and texts]
    assert len(lists) <= 1
    return ": ".join(lists[0]) if lists else "same"


@pytest.mark.parametrize("before, after, expected", [
    (lock(), lock(), "same"),
    ([], lock(), "regressions: new finding: lock open [CPU 0"),
    (lock(), [], "fixes: finding gone: lock open"),
    (lock(), lock("0-2"), "regressions: larger finding: CPUs 1-2"),
    (lock("0-1"), lock(), "fixes: smaller finding: CPU 1"),
    (lock(), lock(after="0x0"), "regressions: larger finding: bits 0x4"),
    (found("kind=wake subject=late amount=9"), found("kind=wake subject=late amount=18"), "same"),
    (found("kind=wake subject=late amount=9"), found("kind=wake subject=late amount=19"),
     "regressions: larger finding: an amount of 19 against 9"),
    (CHECKED, CHECKED + lock(), "regressions: new finding"),
    ([], CHECKED + lock(), "newly_checked: lock open"),
    (["unchecked: kind=lock subject=msr:0x3a"], lock(), "newly_checked"),
    ([], lock("4-7"), "newly_checked"),
    (CHECKED, ["checked: kind=lock subject=a", *found("kind=lock subject=a:between-cpus")],
     "newly_checked"),
    (CHECKED + lock(), [], "not_rechecked: lock open"),
    (lock("0 cycle=900"), [], "not_rechecked: lock open"),
    (CLOSED, OPEN, "regressions: the lock in msr:0x3a is open at boot, and was closed"),
    (OPEN, CLOSED, "fixes: the lock in msr:0x3a is closed at boot, and was open"),
    (OPEN, OPEN + lock(), "regressions: new finding"),
    (ALL + memory("0x1000+0x8"), ALL + memory("0x1f00+0x80"), "same"),
    (ALL + memory("0x1000+0x8"), ALL + memory("0x1000+0x1008"),
     "regressions: larger finding: 4 KiB at 0x2000-0x2fff"),
    (ALL + memory("0x1000+0x8"), ALL + memory("0x1000+0x8") + memory("0x7c00+0x30"),
     "regressions: larger finding: 4 KiB at 0x7000-0x7fff: changed 0x7c00+0x30"),
    (ALL + scattered(20), ALL + scattered(20), "same"),
    (ALL + scattered(20), ALL + scattered(22), "regressions: larger finding: 8 KiB"),
    (ALL + memory("0x800000+0x8"), ALL, "fixes: finding gone: 4 KiB at 0x800000-0x800fff"),
    (LOW, ALL + memory("0x800000+0x8"), "newly_checked"),
    (LOW, ALL + memory("0x8000+0x8"), "regressions: new finding"),
    (ALL + memory("0x800000+0x8"), LOW, "not_rechecked"),
    (stripes(7), stripes(7) + memory("0x800000+0x8"), "regressions: new finding"),
    (stripes(7), stripes(9) + memory("0x800000+0x8"), "newly_checked"),
    (cycle(1000), cycle(90_000, 5000), "same"),
    (cycle(1000), cycle(1000, 9000), "regressions: slower resume: the median is 9.00 ms"),
    (cycle(1000), cycle(18_000_000), "regressions: slower suspend: the median is 18.00 s, and was "
                                     "1.00 ms; the phase firmware-prepare grew most"),
    (["fpdt: suspend_us=0 resume_us=300000"], ["fpdt: suspend_us=9 resume_us=4000000"],
     "regressions: slower resume in firmware: it takes 4.00 s, and took 300 ms"),
    ([], ["scope: state=S4 sleeps=1"], "regressions: new skip: the machine slept in S4"),
])
def test_a_baseline_is_compared_by_its_data(before, after, expected):
    assert differences(judged(after), judged(before)).startswith(expected)


def test_a_lock_that_is_now_never_closed_is_no_fix():
    difference = compare(judged(CHECKED + OPEN), judged(CHECKED + CLOSED + lock()))
    assert difference.regressions and not difference.fixes


@pytest.mark.parametrize("before, after, expected", [
    (OLD_LOCK, CHECKED + lock(), "same"),
    ([], CHECKED + lock(), "regressions: new finding"),
    ([], SMRR, "newly_checked"),
    (["finding: ACPI: _PTS failed with AE_ERROR"], found("kind=acpi subject=_PTS"), "same"),
    (LOW + OLD_PAGE, ALL + memory("0x20+0x8"), "same"),
    (LOW + OLD_PAGE, ALL + memory("0x20+0x8") + memory("0x800000+0x8"), "newly_checked"),
    (ALL + old_memory("0x10-0x1f (page 0) and 2 more pages"), ALL + memory("0x0+0x3000"), "same"),
    (cycle(1000), cycle(1000, 9000), "same"),
    (cycle(1000), cycle(2_000_000), "regressions: slower suspend"),
    (cycle(1000), cycle(2_000_000, phase="devices-suspend"), "same"),
])
def test_so_is_a_baseline_of_0_1_0(before, after, expected):
    assert differences(judged(after), judged(before, ptwake=RELEASED)).startswith(expected)


@pytest.mark.parametrize("spans, expected", [
    ("0x20-0x2f (page 0), 0x30-0x3f (page 0)", "same"),
    ("0x10-0x1f (page 0), 0x100000-0x1fffff (free RAM)", "regressions: larger finding: 1 MiB at"),
    ("0x10-0x1f (page 0) and 2 more pages", "regressions: larger finding: 8 KiB"),
])
def test_two_logs_of_0_1_0_are_compared_by_their_ranges(spans, expected):
    later, earlier = (judged(LOW + notes, ptwake=RELEASED)
                      for notes in (old_memory(spans), OLD_PAGE))
    assert differences(later, earlier).startswith(expected)


@pytest.mark.parametrize("before, after, expected", [
    ("PASS", "ERROR", "regressions: new failure: suspend.b is ERROR, and was PASS: because"),
    ("PASS", "SKIP", "regressions: new skip: suspend.b is SKIP, and was PASS: because"),
    ("FAIL", "PASS", "fixes: suspend.b is PASS, and was FAIL"),
    ("FAIL", "FAIL", "same"),
])
def test_so_are_its_verdicts(before, after, expected):
    later, earlier = (judged([], {**PASSING, "suspend.b": each}) for each in (after, before))
    assert differences(later, earlier) == expected
