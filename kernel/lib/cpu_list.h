/* A set of CPUs as people write it: "0,2-5". */
#pragma once

#include "kernel/cpu/cpu_set.h"
#include "kernel/lib/slice.h"
#include "kernel/lib/text.h"

/* Adds the listed CPUs to `set`. False if that is no list, or names CPUS_MAX or more. */
bool cpu_set_parse(struct cpu_set *set, struct slice list);
void cpu_set_format(const struct cpu_set *set, struct text *text);
