/* What a user can choose: the CPU, the faults, slack and the write log. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "tools/ptemu/model/profile.h"

enum ptemu_fault {
    PTEMU_IGNORE_BASE_WRITE,
    PTEMU_STALE_OFFSET,
    PTEMU_OVERRUN,
    PTEMU_WILD_WRITE,
    PTEMU_IGNORE_STOP,
    PTEMU_LOST_PMI,
    PTEMU_NO_GP,
    PTEMU_DROP_PACKETS,
    PTEMU_SILENT_ERROR,
    PTEMU_IGNORE_FILTERS,
    PTEMU_STUCK_BITS,
    PTEMU_BAD_TIMING,
    PTEMU_LOST_PSB,
    PTEMU_WRONG_IP,
    PTEMU_BAD_CPUID,
    PTEMU_SHARED_MSRS,
    PTEMU_LATE_FLUSH,
    PTEMU_TSC_RESTART,
    PTEMU_KEEP_STATE,
    PTEMU_GARBAGE_AFTER_WAKE,
    PTEMU_FIRMWARE_TRACING,
    PTEMU_FIRMWARE_SCRIBBLE,
    PTEMU_FAULT_COUNT,
};

struct ptemu_fault_info {
    const char *name;
    const char *description;
};

extern const struct ptemu_fault_info ptemu_faults[PTEMU_FAULT_COUNT];

struct ptemu_options {
    const struct ptemu_profile *profile;
    uint32_t faults; /* a bit for each enum ptemu_fault */
    bool slack;
    bool overflows;       /* a part of slack that `lossless` leaves out */
    const char *log_path; /* or NULL; points into the words */
};

/* Reads `name=value` words. At a bad one it writes a line to `errors` and returns false. */
bool ptemu_options_parse(struct ptemu_options *options, int count, char *const *words,
                         FILE *errors);
