/* What the log says of a failed test, so that it can be understood without another run. */
#pragma once

#include "tests/pt/check.h"

/*
 * Call at the moment that a check fails. Logs the registers and the latest trace; for the first
 * such CPU of each core type, also the buffer, its tables and the stray bytes.
 */
void explain_failure(struct check *c);

/* Where `address` lies, such as "just past the end of region 0 (0x5000-0x5fff)". */
void text_add_place(struct text *text, const struct output *output, phys_t address);

/* Logs the CPUs that failed, and adds them to the test's reason. `checked` counts all that ran. */
void name_failed_cpus(struct test *t, const struct failures *failures, unsigned checked);

/* Gives the CPUs as lists such as "0,2-5", each short enough for a line. `*next` starts at 0. */
bool next_cpu_list(const struct cpu_set *cpus, unsigned *next, struct text *list);
