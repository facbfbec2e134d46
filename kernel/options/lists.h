/* The values of on_cpus=, wrmsr= and audit=. */
#pragma once

#include "kernel/lib/slice.h"
#include "kernel/lib/text.h"

enum { LISTED_MSRS_MAX = 32 };

struct msr_list {
    size_t count;
    struct {
        uint32_t number;
        uint64_t value; /* for wrmsr= */
    } msrs[LISTED_MSRS_MAX];
};

/* Of the options in force. With no on_cpus=, every CPU is chosen. */
bool cpu_is_chosen(unsigned index);
void msrs_to_write(struct msr_list *list);
bool msr_is_written(uint32_t number);
void msrs_to_audit(struct msr_list *list);

/* For table.h. */
bool on_cpus_check(struct slice value, struct text *error);
bool wrmsr_check(struct slice value, struct text *error);
bool audit_check(struct slice value, struct text *error);
