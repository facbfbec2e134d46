"""The futex suite, and each of its tests seen to fail."""

import pytest

from support.command import QUICK


@pytest.mark.parametrize("cpus, skipped", [(1, {"futex.hotplug"}), (4, set())])
def test_the_suite_passes(ptwake, cpus, skipped):
    outcome = ptwake(*QUICK, "--smp", str(cpus), "tests=futex.*")
    assert outcome.status == 0
    assert {name for name, verdict in outcome.verdicts.items()
            if name.startswith("futex.") and verdict != "PASS"} == skipped


def failures(outcome):
    return {name.removeprefix("futex."): result.reason
            for name, result in outcome.results.items() if result.verdict == "FAIL"}


# Faults that cannot reach each other's tests share a boot.
@pytest.mark.parametrize("faults, expected", [
    ("no-guard,greedy-lock,no-order,blind-requeue,private-keys,any-unlock,silent-death,no-chain", {
        "ring3": "overflowing the stack: the exception: expected 0x8000000e00000006, saw 0",
        "mlockall-short": "bytes kept by the failed mlockall",
        "wake": 'the wait of higher priority: expected "0", saw "blocked"',
        "requeue": 'a requeue for a stale value: expected "value changed", saw "2"',
        "shared": 'a shared requeue from the other space: expected "1", saw "0"',
        "lock-pi": 'an unlock by another thread: expected "not the owner", saw "0"',
        "owner-died": "the word after the owner's end",
        "chain": "the chain's end: expected 20, saw 10",
        "inversion": "the inversion stands"}),
    ("lazy-lock,any-key,any-alignment,no-inherit,lose-syscall", {
        "mlockall": "current, old heap: page faults: expected 1, saw 33",
        "buckets": "waiters woken through other futexes: expected 0, saw 1",
        "bad-address": 'an odd address, private: wait: expected "misaligned", saw "value changed"',
        "chain": "an owner with one waiter: expected 6, saw 4",
        "inversion": "the inversion stands",
        "hotplug": "cpu 1: IA32_EFER"}),
    ("lose-syscall", {"s3": "cpu 1: IA32_EFER"}),
    ("dirty-pages", {"demand-paging": "pages that were not zero"}),
    ("early-timeout", {"timeout": "timed out"}),
    ("late-queue", {"stress": "a wake-up was lost"}),
])
def test_an_injected_fault_is_noticed(ptwake, faults, expected):
    outcome = ptwake(*QUICK, "--smp", "2", f"inject_futex={faults}",
                     "tests=" + ",".join(f"futex.{name}" for name in expected))
    assert outcome.status == 1
    seen = failures(outcome)
    assert seen.keys() == expected.keys()
    for name, reason in expected.items():
        assert reason in seen[name]
