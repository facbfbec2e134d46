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
    PTEMU_SKL014_ANYWHERE,
    PTEMU_IDLE_LOSES_STATE,
    PTEMU_TSC_RESTART,
    PTEMU_KEEP_STATE,
    PTEMU_GARBAGE_AFTER_WAKE,
    PTEMU_FIRMWARE_TRACING,
    PTEMU_FIRMWARE_SCRIBBLE,
    PTEMU_FIRMWARE_COUNTER,
    PTEMU_IDLE_DEMOTED,
    PTEMU_FAULT_COUNT,
};

struct ptemu_fault_info {
    const char *name;
    const char *description;
};

extern const struct ptemu_fault_info ptemu_faults[PTEMU_FAULT_COUNT];

enum { PTEMU_MAX_KINDS = 10, PTEMU_MAX_STEP = 256 };

/* The strings point into the words. */
struct ptemu_options {
    const struct ptemu_profile *profile; /* of a described CPU, only its errata and layout count */
    bool described;                      /* the cores come from `core=` words */
    unsigned kinds;
    struct ptemu_core cores[PTEMU_MAX_KINDS];
    const char *order; /* a digit for each CPU, its kind; or NULL */
    unsigned step;     /* or 0 for the cores' own */
    uint32_t faults;   /* a bit for each enum ptemu_fault */
    bool slack;
    bool overflows;       /* a part of slack that `lossless` leaves out */
    const char *log_path; /* or NULL */
    bool after_s4, counter, c_states;
};

/* Reads `name=value` words. At a bad one it writes a line to `errors` and returns false. */
bool ptemu_options_parse(struct ptemu_options *options, int count, char *const *words,
                         FILE *errors);

/* The kind of core that CPU `index` is, in a machine of at most `cpus`. */
const struct ptemu_core *ptemu_options_core(const struct ptemu_options *options, unsigned index,
                                            unsigned cpus);

/* The highest basic CPUID leaf that the CPU needs. */
unsigned ptemu_options_max_leaf(const struct ptemu_options *options);
