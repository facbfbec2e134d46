"""The full matrix: each safeguard removed in turn, against the whole suspend suite."""

import re

import pytest

from support.command import QUICK, ptwake
from support.safeguards import NEEDS


@pytest.mark.parametrize("safeguard", NEEDS)
def test_the_suite_fails_without(safeguard, capsys):
    test, symptom, *more = NEEDS[safeguard]
    outcome = ptwake(*QUICK, *sum(more, ()), "--smp", "2", "tests=suspend.*",
                     f"without={safeguard}")
    failed = [name for name, verdict in outcome.verdicts.items() if verdict == "FAIL"]
    with capsys.disabled():
        print(f"\nwithout={safeguard}: {len(failed)} fail:", *failed)
    assert outcome.status == 1
    assert test in failed
    assert re.search(symptom, outcome.results[test].reason)
    assert outcome.verdicts["host.emulator-log"] == "PASS"
