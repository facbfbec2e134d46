/* Rows of ../table.h. */
/* clang-format off */
CHOICE(apic, "keep", "keep|x2apic", "stay in firmware's APIC mode, or enter x2APIC mode if offered")
NUMBER(deadline, "120", 0, 86400, "seconds without progress that count as a hang; 0 for no limit")
NUMBER(cpus, "1024", 1, 1024, "most CPUs to start; 1 leaves all but the boot CPU alone")
NUMBER(answer_ms, "10000", 1, 3600000, "milliseconds that a CPU has to start, stop or answer a call")
SET(events, "", "wait|context-switches|page-faults|cpu-migrations",
    "software events to count in each test, by CPU and thread; wait also times its call sites")
NUMBER(period, "0", 0, 1000000000, "samples the call site of every Nth of those events; 0 only counts")
SET(inject_sched, "",
    "mute-cpu|lose-wakeup|extra-wait|no-preempt|early-grace|"
    "miss-event|eager-wait|switch-waits|wake-herd|keep-wakeup|no-priority|no-pin|no-balance|"
    "early-timer|lose-timers|slow-grace|hide-silence",
    "faults to put into the scheduler, to see its tests fail")
