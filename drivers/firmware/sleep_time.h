/* A suspend or a resume that takes longer than slow= is a finding. */
#pragma once

#include "kernel/power/phase.h"

/* Looks for the FPDT, in which firmware may keep its own times. */
void sleep_time_init(void);

/* For each phase of a sleep that has ended, without the time that its witnesses took. */
void sleep_time_add(enum phase phase, uint64_t ns);

/* Adds firmware's times, judges both sums, and starts afresh. */
void sleep_time_judge(void);

/* Logs those of firmware's times that were only added up, as they are under timings=summary. */
void sleep_time_log_totals(void);

/* Of the whole run, in nanoseconds. */
struct sleep_times {
    uint64_t sleeps, longest_suspend, longest_resume;
    bool has_firmware_times;
};

struct sleep_times sleep_times(void);
