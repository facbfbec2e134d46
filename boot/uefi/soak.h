/* Whether and where a soak goes on after a hang. Needs no firmware. */
#pragma once

#include "kernel/lib/text.h"
#include "kernel/record/record.h"

/* Each costs a few writes to firmware's flash, and a folder. */
enum { SOAK_HANGS_MAX = 100 };

#define SECONDS_IN_A_DAY UINT64_C(86400)

uint64_t days_since_year_0(unsigned year, unsigned month, unsigned day);

/*
 * For a `run` that stopped at `place`, whose words are in `options`. If it goes on, this carries
 * its counts over to `next`, and adds the options for the next stretch to `words`.
 */
bool soak_go_on(const struct record_run *run, struct record_place place, uint64_t now_s,
                struct record_run *next, struct text *words);
