"""Each safeguard is needed: without it, a named test sees the consequence."""

import re

import pytest

from support.command import QUICK
from support.notes import lines
from support.safeguards import NEEDS


def test_every_safeguard_has_a_test(ptwake):
    listed = [line.split()[0] for line in ptwake("list", "safeguards").stdout.splitlines()]
    assert listed == list(NEEDS)


@pytest.mark.parametrize("safeguard", NEEDS)
def test_removing_a_safeguard_fails_its_test(ptwake, safeguard):
    test, symptom, *more = NEEDS[safeguard]
    outcome = ptwake(*QUICK, *sum(more, ()), f"tests={test}", f"without={safeguard}")
    assert outcome.status == 1
    assert outcome.verdicts[test] == "FAIL"
    assert re.search(symptom, outcome.results[test].reason)
    assert outcome.verdicts["host.emulator-log"] != "FAIL"


def test_a_trace_that_failed_across_the_sleep_counts_as_tested(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.snapshot-topa", "without=invalidate")
    assert outcome.status == 1 and "pt-across-sleep" not in lines(outcome, "scope")[0]["untested"]
