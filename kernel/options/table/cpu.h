/* Rows of ../table.h. */
/* clang-format off */
CHOICE(apic, "keep", "keep|x2apic", "stay in firmware's APIC mode, or enter x2APIC mode if offered")
NUMBER(deadline, "120", 0, 86400, "seconds without progress that count as a hang; 0 for no limit")
NUMBER(cpus, "1024", 1, 1024, "most CPUs to start; 1 leaves all but the boot CPU alone")
SET(inject_sched, "",
    "mute-cpu|lose-wakeup|extra-wait|no-preempt|early-grace",
    "faults to put into the scheduler, to see its tests fail")
