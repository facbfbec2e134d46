"""For each safeguard: a test that needs it, and the symptom that shows without it."""

from typing import NamedTuple


class Need(NamedTuple):
    test: str
    symptom: str  # a regular expression for the test's reason
    flags: tuple[str, ...] = ()  # for `ptwake run`


ON_PAGE_0 = r"outside its buffer, at 0x0-0x\w+ \(page 0\).* OUTPUT_BASE=0x0 "
COUNTER = ("--counter",)

NEEDS = {
    "syscore": Need("suspend.snapshot-single", ON_PAGE_0),
    "save-offsets": Need("suspend.snapshot-topa", r"resumed at offset 0x\w+, expected 0x\w+"),
    "reconfigure": Need("suspend.snapshot-single", ON_PAGE_0),
    "invalidate": Need("suspend.normal-topa", r"at 0x\w+-0x\w+ \(the decoy\).* OUTPUT_BASE=0x0 "),
    "nmi-offsets": Need("suspend.nmi-window", r"sample at wake.restored was not the 256 bytes"),
    "irq-work-resend": Need("suspend.irq-work-wakeup", r"wake-up, queued by the stop, ran 0 times"),
    "active-only": Need("suspend.inactive", r"an event that was off traced again, at offset 0x"),
    "start-once": Need("suspend.throttled-race", r"TraceEn is set with the buffer full"),
    "shutdown": Need("suspend.shutdown", r"trace is still running"),
    "crash-stop": Need("suspend.crash", r"TraceEn on cpu 0 after a crash while tracing"),
    "crash-reads-ctl": Need("suspend.crash", r"TraceEn on cpu 0 after a crash after an NMI stop"),
    "crash-keeps-head": Need("suspend.crash", r"AUX head of cpu 0 after a crash while the output"),
    "apic-down": Need("suspend.irq-work-early", r"its interrupt before the APIC was restored"),
    "counter-restart": Need("suspend.counter", r"cpu 0 after the sleep: expected at least 3, saw 0",
                            COUNTER),
    "ds-area": Need("suspend.counter", r"IA32_DS_AREA on cpu 0 .*, saw 0x0$", COUNTER),
    "throttle": Need("suspend.throttled-group", r"between two ticks: expected 1 to 2", COUNTER),
}
