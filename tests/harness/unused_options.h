/* Options that were given, and that none of the selected tests reads. Needs no hardware. */
#pragma once

#include "kernel/options/options.h"
#include "tests/harness/plan.h"

/* Adds their names, apart by commas. */
void add_unused_options(struct text *names, const struct plan *plan, const struct options *given);
