/*
 * The boot options. This table is their only definition: options.h makes a field of `options`
 * from each row, and options.c a parser and a line of help.
 *
 *   NUMBER(name, default, least, most, help)    a uint64_t
 *   CHOICE(name, default, "a|b", help)          the index of the word, an unsigned
 *   SET(name, default, "a|b", help)             BIT(index) for each word listed, a uint64_t
 *   STRING(name, default, check, help)          a string; `check` may be NULL
 */

/* clang-format off */
STRING(tests, "", NULL, "tests to run, as GLOB[,GLOB]; without it, the main job")
NUMBER(cycles, "1", 1, 1000000, "sleeps for each test of the suspend suite; a control sleeps once")
NUMBER(sleep, "15", 2, 3600, "seconds asleep; a real machine needs 5 or more")
NUMBER(awake, "5", 0, 3600, "least seconds awake between two sleeps")
NUMBER(seed, "0", 0, UINT64_MAX, "replays a run's random choices; 0 picks a new seed")
CHOICE(scan, "low", "low|all", "memory checked for stray writes: the first MiB, or all free RAM too")
SET(without, "", SAFEGUARD_NAMES, "safeguards of the PT driver to remove")
STRING(console, "com1,screen", console_spec_check,
       "where the log goes, any of screen, com1 to com4, and io:PORT for a 16550")
NUMBER(baud, "115200", 300, 115200, "speed of the serial consoles")
CHOICE(apic, "keep", "keep|x2apic", "stay in firmware's APIC mode, or enter x2APIC mode if offered")
NUMBER(deadline, "120", 0, 86400, "seconds without progress that count as a hang; 0 for no limit")
CHOICE(end, "halt", "poweroff|reboot|halt", "what the machine does after the verdict")
SET(inject, "", INJECTION_NAMES, "faults to put into ptwake itself, to see its checks fail")
/* clang-format on */
