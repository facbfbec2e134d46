#pragma once

#include "tests/harness/plan.h"

/*
 * With `onfail=halt`, and a verdict of FAIL or ERROR in `t`: logs the result and halts the CPU
 * where it is, with nothing cleaned up, for a hardware debugger. Otherwise it returns.
 */
void halt_if_asked(const struct test *t);

/* Ends a run that has not slept yet, as for a bad option. */
NORETURN void refuse_to_run(const char *why);

/* What the tests before the current one add up to. */
enum standing run_standing(void);
