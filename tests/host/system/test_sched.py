"""The sched suite, the faults that it must notice, and the report of events=."""

import pytest

from support import notes
from support.command import QUICK

NEED_TWO_CPUS = {"sched.affinity", "sched.balance", "sched.hotplug", "sched.hotplug-timers",
                 "sched.deaf-cpu", "sched.rcu-grace"}


def not_passed(outcome):
    return {name for name, verdict in outcome.verdicts.items()
            if verdict != "PASS" and name.startswith("sched.")}


def lines(kind, outcome, **wanted):
    return [line for line in notes.lines(outcome, kind) if wanted.items() <= line.items()]


def counts(outcome, name, by):
    return {line[by]: int(line["count"]) for line in lines("event", outcome, name=name)
            if by in line}


def test_the_suite_passes_on_one_cpu(ptwake):
    outcome = ptwake(*QUICK, "tests=sched.*")
    assert outcome.status == 0
    assert not_passed(outcome) == NEED_TWO_CPUS


def test_the_suite_passes_with_sparse_apic_ids_and_empty_sockets(ptwake):
    outcome = ptwake(*QUICK, "--smp", "4", "tests=sched.*,suspend.threads",
                     "--", "-smp", "4,maxcpus=9,sockets=3,cores=3")
    assert outcome.status == 0
    assert not_passed(outcome) == set()
    assert "Every CPU answered: 4 in all, the last with APIC ID 0x4." in outcome.stdout


def test_a_cpu_that_does_not_start_is_an_error_that_names_it(ptwake):
    outcome = ptwake(*QUICK, "--smp", "2", "inject_sched=mute-cpu", "answer_ms=100",
                     "tests=suspend.pt-off,sched.cpus")
    assert outcome.status == 3
    assert outcome.results["suspend.pt-off"] == (
        "ERROR", "CPU 1 (APIC ID 0x1) did not answer the start-up interrupt")
    assert outcome.results["sched.cpus"] == ("ERROR", "CPU 1 (APIC ID 0x1) did not answer")


@pytest.mark.parametrize("injection, options, reasons", [
    ("lose-wakeup", (), {"stress": "a wake-up was lost"}),
    ("extra-wait", (), {"wait-queue": "expected 2, saw 3",
                        "wait-exclusive": "expected 2, saw 3",
                        "wait-completion": "expected 1, saw 2",
                        "wait-sleep-on": "expected 1, saw 2",
                        "rcu-batching": "expected 32, saw 64"}),
    ("miss-event", (), {"wait-reschedule": "waits: expected 5, saw 0",
                        "wait-none": "context switches: expected at least 5, saw 0",
                        "affinity": "migrations: expected 2, saw 0",
                        "events-sampling": "expected 24, saw 0"}),
    ("eager-wait", (), {"wait-completion": "already complete, on CPU 0: waits: expected 0",
                        "wait-reschedule": "nothing to do: waits: expected 0, saw 5"}),
    # Faults that cannot reach each other's tests share a boot.
    ("switch-waits,keep-wakeup", (), {
        "wait-none": "preempted: waits: expected 0",
        "wake-hand-on": "the second waiter sleeps on"}),
    ("wake-herd,lose-timers,early-grace,hide-silence,no-preempt", (), {
        "wake-one": "the second exclusive waiter: waits: expected 2, saw 3",
        "hotplug-timers": "a timer of CPU 1 was lost",
        "rcu-grace": "while CPU 1 was still reading",
        "deaf-cpu": "did not answer a call",
        "preemption": "kept its CPU from an equal"}),
    ("early-timer", (), {"timeouts": "ns early"}),
    ("no-priority", (), {"priority": " ran "}),
    ("no-pin", ("answer_ms=3000",), {"affinity": "a pinned thread: expected 1, saw 0",
                                     "hotplug": "its thread does not run on CPU 1",
                                     "events-scope": "waits on this CPU: expected 5, saw 15"}),
    ("no-balance", ("answer_ms=3000",), {"balance": "two busy threads share CPU 0"}),
    ("slow-grace", ("answer_ms=3000", "cpus=1"), {"rcu-readers": "kept a grace period from"}),
])
def test_an_injected_fault_is_noticed(ptwake, injection, options, reasons):
    tests = ",".join(f"sched.{name}" for name in reasons)
    outcome = ptwake(*QUICK, "--smp", "2", f"inject_sched={injection}", f"tests={tests}", *options)
    assert outcome.status == 1
    for name, reason in reasons.items():
        assert outcome.verdicts[f"sched.{name}"] == "FAIL"
        assert reason in outcome.stdout.split(f"# step: sched.{name}: ", 1)[1].split("\nnot ok")[0]


def test_the_report_finds_the_grace_period_in_a_loop(ptwake, tmp_path):
    outcome = ptwake(*QUICK, "--out", tmp_path / "out", "tests=sched.rcu-batching", "events=wait")
    assert outcome.status == 0
    waits = lines("wait", outcome)
    assert {wait["site"].partition("+")[0]: wait["count"] for wait in waits} == {
        "retire_one_by_one": "32", "retire_in_a_batch": "1"}
    totals = [int(wait["total_ns"]) for wait in waits]
    assert totals == sorted(totals, reverse=True)
    assert all(0 < int(wait["max_ns"]) <= int(wait["total_ns"]) for wait in waits)
    assert counts(outcome, "wait", "cpu") == {"0": 33, "all": 33}
    assert list(counts(outcome, "wait", "thread").values()) == [33]
    assert {line["name"] for line in lines("event", outcome)} == {"wait"}
    assert waits[0]["site"] in (tmp_path / "out/results.json").read_text()


def test_counts_by_cpu_and_by_thread_agree_across_a_sleep(ptwake):
    outcome = ptwake(*QUICK, "--smp", "2", "tests=suspend.threads", "events=wait,context-switches")
    assert outcome.status == 0
    for name in ("wait", "context-switches"):
        by_cpu, by_thread = counts(outcome, name, "cpu"), counts(outcome, name, "thread")
        assert by_cpu.pop("all") == sum(by_cpu.values()) == sum(by_thread.values()) > 0
    assert counts(outcome, "context-switches", "cpu")["1"] > 0
    assert sum(int(wait["count"]) for wait in lines("wait", outcome)) == sum(
        counts(outcome, "wait", "thread").values())


def test_a_period_samples_call_sites(ptwake):
    outcome = ptwake(*QUICK, "tests=sched.rcu-batching", "events=wait", "period=8")
    assert [(sample["site"].partition("+")[0], sample["samples"])
            for sample in lines("sample", outcome)] == [("retire_one_by_one", "4")]


def test_page_faults_are_counted_for_the_thread_that_took_them(ptwake):
    outcome = ptwake(*QUICK, "tests=futex.demand-paging", "events=page-faults")
    by_thread = counts(outcome, "page-faults", "thread")
    assert counts(outcome, "page-faults", "cpu")["all"] == sum(by_thread.values()) > 0
    assert max(by_thread, key=by_thread.get).startswith("ring-3/")


def test_an_unknown_event_is_refused(ptwake):
    outcome = ptwake(*QUICK, "events=waits")
    assert outcome.status == 2
    assert "wait, context-switches, page-faults, cpu-migrations" in outcome.stderr
