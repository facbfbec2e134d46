/*
 * The boot options. This table is their only definition: options.h makes a field of `options`
 * from each row, and options.c a parser and a line of help.
 *
 *   NUMBER(name, default, least, most, help)    a uint64_t
 *   CHOICE(name, default, WORDS, help)          the index of the word, an unsigned
 *   SET(name, default, WORDS, help)             BIT(index) for each word listed, a uint64_t
 *   STRING(name, default, check, help)          a string; `check` may be NULL
 *
 * WORDS is a list from words.h, injections.h or safeguards.h, which also makes the enum.
 */

/* clang-format off */
/* The run, and the suspend suite. */
STRING(tests, "", NULL, "tests to run, as GLOB[,GLOB]; without it, the main job")
STRING(skip, "", NULL, "tests to leave out, as GLOB[,GLOB]")
NUMBER(loop, "1", 1, CYCLES_MAX, "how often each test runs, up to the first failure")
STRING(on_cpus, "", on_cpus_check, "the CPUs that run the per-CPU tests, such as 0,2-5; without it, all")
STRING(wrmsr, "", wrmsr_check, "MSR:VALUE[,...] to write on each CPU, at boot and after each wake")
CHOICE(state, "s3", STATE_WORDS, "the sleep that tests use; auto is S3 where firmware offers it, else S4")
NUMBER(cycles, "1", 1, CYCLES_MAX, "sleeps for each test of the suspend suite; a control sleeps once")
NUMBER(first, "1", 1, CYCLES_MAX, "the cycle at which suspend.soak starts; cycles= is its last")
NUMBER(sleep, "15", 2, 3600, "seconds asleep; a real machine needs 5 or more")
NUMBER(awake, "5", 0, 3600, "least seconds awake between two sleeps")
NUMBER(duration, "0", 0, 31536000, "seconds after which suspend.soak ends; 0 leaves that to cycles=")
CHOICE(mode, "any", MODE_WORDS, "pins the soak's trace mode")
NUMBER(regions, "0", 0, 16, "pins the number of regions in the soak's ToPA buffers; 0 varies it")
CHOICE(region_size, "any", REGION_SIZE_WORDS, "pins the size of those regions")
NUMBER(offset, "0", 0, 524287, "pins where in its buffer the soak's trace is at the sleep; 0 varies it")
NUMBER(tracers, "0", 0, 4096, "pins how many CPUs trace in the soak; 0 varies it")
CHOICE(jitter, "on", OFF_ON, "whether the soak stays awake up to twice as long as awake= says")
NUMBER(soak_traces, "8", 0, CYCLES_MAX, "traced cycles of a soak whose traces are sent to be decoded")
NUMBER(seed, "0", 0, UINT64_MAX, "replays a run's random choices; 0 picks a new seed")
CHOICE(scan, "auto", SCAN_WORDS,
       "memory checked for stray writes: the first MiB, all free RAM too, or as much as time allows")
NUMBER(scan_ms, "5000", 1, 3600000, "milliseconds a sleep that scan=auto may spend on free RAM")
CHOICE(timings, "all", TIMINGS_WORDS,
       "log the phases of every cycle, or of the first, the last and the unusual ones, with totals")
SET(without, "", SAFEGUARDS, "safeguards of the PT driver to remove")
SET(inject, "", INJECTIONS, "faults to put into ptwake itself, to see its checks fail")

/* Where results go. */
STRING(label, "", label_check, "text for the log's header; double quotes keep its spaces")
STRING(console, "com1,acpi,pci,screen", console_spec_check,
       "where the log goes, any of screen, com1 to com4, acpi (SPCR and DBG2), pci, pci:BUS:DEV.FN, "
       "io:PORT, mmio:ADDRESS and mmio32:ADDRESS")
NUMBER(baud, "115200", 300, 115200, "speed of the serial consoles that firmware has not set up")
NUMBER(uartclock, "1843200", 1843200, 200000000, "input clock of PCI and MMIO serial ports, in Hz")
CHOICE(end, "auto", END_WORDS,
       "what follows the verdict; auto reboots if the UEFI loader has a log to save, and else halts")
CHOICE(onfail, "continue", ONFAIL_WORDS, "halt at the first failure, before any clean-up")
CHOICE(onhang, "stop", ONHANG_WORDS, "whether a soak goes on after a hang and a reset")
NUMBER(menu, "5", 0, 3600, "seconds that the UEFI boot menu waits")
CHOICE(again, "no", NO_YES, "whether a stick that holds results starts a run unattended")
CHOICE(record, "on", RECORD_WORDS,
       "keep the log in RAM and the verdict in a UEFI variable, for the loader to save")
NUMBER(logsize, "16384", 32, 262144, "KiB of RAM for the log; a longer one loses its middle")
CHOICE(bootnext, "yes", NO_YES, "ask firmware to boot the stick again after the run")

/* CPUs and the scheduler. */
CHOICE(apic, "keep", APIC_WORDS, "stay in firmware's APIC mode, or enter x2APIC mode if offered")
NUMBER(deadline, "120", 0, 86400, "seconds without progress that count as a hang; 0 for no limit")
NUMBER(cpus, "1024", 1, 1024, "most CPUs to start; 1 leaves all but the boot CPU alone")
NUMBER(answer_ms, "10000", 1, 3600000, "milliseconds that a CPU has to start, stop or answer a call")
SET(events, "", EVENTS_WORDS,
    "software events to count in each test, by CPU and thread; wait also times its call sites")
NUMBER(period, "0", 0, 1000000000, "samples the call site of every Nth of those events; 0 only counts")
SET(inject_sched, "", SCHED_INJECTIONS, "faults to put into the scheduler, to see its tests fail")

/* Firmware. */
SET(disable, "", DISABLE_WORDS,
    "parts of ptwake to leave out, on a machine that cannot bear them")
STRING(audit, "", audit_check, "msr:MSR[,...] to add to the comparison across each sleep")
CHOICE(drives, "running", DRIVES_WORDS,
       "which drives are stopped before a sleep; stop adds those whose controller must be started")
NUMBER(watchdog, "0", 0, 600,
       "seconds after which the hardware watchdog resets a machine that hangs; 0 keeps it stopped")
NUMBER(slow, "15", 1, 3600, "seconds above which a suspend or a resume is a finding")
CHOICE(alarm, "auto", ALARM_WORDS, "what ends a sleep: the RTC, or ACPI's Time and Alarm device")
CHOICE(pts, "strict", PTS_WORDS, "whether a _PTS that fails is an ERROR, or only a finding")

/* The pt suite, and traces in the log. */
CHOICE(errata, "known", ERRATA_WORDS, "tolerate the PT errata known for this CPU model, or none")
NUMBER(trace_kib, "16", 4, 1024, "KiB of one trace that go into the log; a longer one loses its start")
NUMBER(traces_kib, "512", 0, 65536, "KiB of trace in the whole log; a serial port takes 8 a second")

/* Futexes and their benchmarks. */
NUMBER(mlockall, "0", 0, 1, "1 makes a benchmark lock its current and future memory first")
NUMBER(threads, "0", 0, 8000, "threads in a benchmark; 0 is one for each CPU")
NUMBER(runtime, "10", 1, 86400, "seconds for which bench.futex-hash and bench.futex-lock-pi run")
NUMBER(futexes, "1024", 1, 1048576, "futexes for each thread of bench.futex-hash")
NUMBER(nwakes, "1", 1, 8000, "threads that bench.futex-wake wakes in one call")
NUMBER(nwakers, "0", 0, 8000, "wakers in bench.futex-wake-parallel; 0 is one for each thread")
NUMBER(nrequeue, "1", 1, 8000, "threads that bench.futex-requeue moves in one call")
NUMBER(multi, "0", 0, 1, "1 gives each thread of bench.futex-lock-pi a lock of its own")
NUMBER(shared, "0", 0, 1, "1 makes a benchmark use shared futexes in place of private ones")
NUMBER(silent, "0", 0, 1, "1 leaves out a benchmark's line for each thread or round")
NUMBER(repeat, "10", 1, 1000, "rounds of the wake, wake-parallel and requeue benchmarks")
SET(inject_futex, "", FUTEX_INJECTIONS,
    "faults to put into ring 3, futexes and mlockall, to see their tests fail")
