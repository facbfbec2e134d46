/* Rows of ../table.h. */
/* clang-format off */
STRING(tests, "", NULL, "tests to run, as GLOB[,GLOB]; without it, the main job")
NUMBER(cycles, "1", 1, 1000000, "sleeps for each test of the suspend suite; a control sleeps once")
NUMBER(first, "1", 1, 1000000, "the cycle at which suspend.soak starts; cycles= is its last")
NUMBER(sleep, "15", 2, 3600, "seconds asleep; a real machine needs 5 or more")
NUMBER(awake, "5", 0, 3600, "least seconds awake between two sleeps")
NUMBER(seed, "0", 0, UINT64_MAX, "replays a run's random choices; 0 picks a new seed")
CHOICE(scan, "low", "low|all", "memory checked for stray writes: the first MiB, or all free RAM too")
SET(without, "", SAFEGUARD_NAMES, "safeguards of the PT driver to remove")
SET(inject, "", INJECTION_NAMES, "faults to put into ptwake itself, to see its checks fail")
