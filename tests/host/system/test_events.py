"""The cycles counter, traces that follow a thread, and the crash stop."""

import re

import pytest

from support.command import QUICK

TWO_CPUS = (*QUICK, "--smp", "2")
WITH_COUNTER = ("control-group", "nmi-samples", "nmi-window", "throttled-group", "thread-running",
                "thread-normal", "thread-blocked", "crash", "control-counter", "counter")


def chosen(*names):
    return "tests=" + ",".join(f"suspend.{name}" for name in names)


def test_the_tests_pass_beside_a_counter_that_firmware_owns(ptwake):
    outcome = ptwake(*TWO_CPUS, "--fault", "firmware-counter", chosen(*WITH_COUNTER))
    assert outcome.status == 0
    assert set(outcome.verdicts.values()) == {"PASS"}
    assert "overwrote physical page 0" in outcome.stdout
    assert "on 2 of 2 CPUs, and IA32_DS_AREA was put back" in outcome.stdout
    assert "A group of a trace and a counter followed its thread to cpu 1" in outcome.stdout
    # The counter cannot interrupt while the APIC is down.
    assert re.findall(r"^# nmi: source=(\w+)", outcome.stdout, re.MULTILINE) == [
        "counter", "counter", "ipi", "ipi", "counter", "counter", "counter", "counter", "counter"]


def test_a_trace_decodes_across_cpus_that_compress_its_first_address(ptwake):
    outcome = ptwake(*TWO_CPUS, "--cpu", "goldmont", chosen("thread-running", "thread-blocked"))
    assert set(outcome.verdicts.values()) == {"PASS"}


def test_options_keep_the_tests_off_the_counter_and_off_a_cpu(ptwake):
    outcome = ptwake(*TWO_CPUS, "--counter", "disable=counter", "on_cpus=0",
                     chosen("nmi-samples", "thread-normal", "counter"))
    assert outcome.status == 0
    assert "A trace followed its thread on cpu 0. No move between CPUs" in outcome.stdout
    assert "# nmi: source=ipi" in outcome.stdout
    assert outcome.verdicts["suspend.counter"] == "SKIP"
    assert "disable=counter" in outcome.results["suspend.counter"].reason


def test_faults_of_the_driver_are_noticed(ptwake):
    outcome = ptwake(*TWO_CPUS, "--fault", "firmware-counter", "inject=steal-counter,no-switch-out",
                     chosen("thread-running", "thread-blocked", "counter"))
    assert outcome.status == 1
    for name, reason in {"thread-running": "TraceEn on cpu 0 after the thread had left it",
                         "thread-blocked": "TraceEn on cpu 0 with the thread blocked",
                         "counter": "IA32_PERFEVTSEL0, which firmware had enabled"}.items():
        assert reason in outcome.results[f"suspend.{name}"].reason


def test_a_blocked_thread_needs_the_invalidation(ptwake):
    results = ptwake(*QUICK, "without=invalidate", chosen("thread-blocked")).results
    assert re.search(r"\(the decoy\).* OUTPUT_BASE=0x0 ", results["suspend.thread-blocked"].reason)


def test_early_work_needs_the_resend_in_the_first_sleep_of_a_run(ptwake):
    results = ptwake(*QUICK, "without=irq-work-resend", chosen("irq-work-early")).results
    assert "expected 1, saw 0" in results["suspend.irq-work-early"].reason


def test_one_free_counter_is_enough_and_it_need_not_be_enabled_globally(ptwake):
    taken = ",".join(f"{select:#x}:0x43003c" for select in range(0x186, 0x189))
    outcome = ptwake(*TWO_CPUS, "--counter", f"wrmsr={taken},0x38f:0", chosen("counter"))
    assert outcome.status == 0 and outcome.verdicts["suspend.counter"] == "PASS"
    assert "on 2 of 2 CPUs" in outcome.stdout


@pytest.mark.parametrize("fault, reason", [
    (("--fault", "lost-pmi"), "bytes of trace on cpu 0: expected at least"),
    (("--counter", "inject_sched=miss-event"), "the group's counter on cpu 0: expected")])
def test_a_thread_must_keep_its_reader_and_its_counter_going(ptwake, fault, reason):
    outcome = ptwake(*QUICK, *fault, chosen("thread-normal"))
    assert outcome.status == 1
    assert reason in outcome.results["suspend.thread-normal"].reason


def test_a_real_panic_stops_every_trace_and_updates_its_head(ptwake):
    outcome = ptwake(*TWO_CPUS, "inject=real-panic", chosen("crash"))
    assert outcome.status == 3
    found = re.findall(r"after the panic: cpu=(\d) CTL=(\w+) position=(\w+) head=(\w+)",
                       outcome.stdout)
    assert [cpu for cpu, *_ in found] == ["0", "1"]
    for _, ctl, position, head in found:
        assert int(ctl, 16) & 1 == 0
        assert int(head, 16) == int(position, 16) > 0
