/* The trace MSRs, as a check reaches them: a fault is a verdict, never a panic. */
#pragma once

#include "kernel/cpu/msr.h"
#include "tests/harness/pt/reset.h"
#include "tests/pt/check.h"

#define RTIT_CTL_EVENT_EN BIT(31)
#define RTIT_CTL_DIS_TNT BIT(55)
#define RTIT_CTL_INJECT_ON_ENABLE BIT(56)
#define RTIT_STATUS_PENDING (BIT(6) | BIT(7))
#define RTIT_STATUS_BYTE_COUNT (BIT(49) - BIT(32))
#define RTIT_STATUS_ENABLES \
    (RTIT_STATUS_FILTER_EN | RTIT_STATUS_CONTEXT_EN | RTIT_STATUS_TRIGGER_EN)

bool has_msr(const struct check *c, uint32_t msr);

/* Skips the check if the CPU may have a use for bits that are reserved so far. */
bool knows_reserved_bits(struct check *c);

/* What the MSR holds after a reset of this CPU. */
uint64_t reset_value(const struct check *c, uint32_t msr);

/* The one-bit fields of CTL, but for TraceEn. Each needs its `feature`, if it has one. */
struct ctl_flag {
    uint64_t bit, feature;
};

enum { CTL_FLAGS = 16 };
extern const struct ctl_flag ctl_flags[CTL_FLAGS];

/* A field of CTL whose values CPUID lists. `enable` is the bit that makes it count. */
struct ctl_field {
    const char *name;
    unsigned shift;
    uint64_t enable;
    uint16_t legal;
};

enum ctl_field_id { FIELD_MTC_FREQ, FIELD_CYC_THRESH, FIELD_PSB_FREQ, CTL_FIELDS };
enum { FIELD_VALUES = 16 };
struct ctl_field ctl_field(const struct check *c, enum ctl_field_id id);

/* Each of these is a FAIL if it does not go as its name says. */
uint64_t read_msr(struct check *c, uint32_t msr);
bool expect_write(struct check *c, uint32_t msr, uint64_t value);
bool expect_msr(struct check *c, uint32_t msr, uint64_t expected);
bool expect_write_holds(struct check *c, uint32_t msr, uint64_t value);

/* For a value that was read before. */
bool expect_register(struct check *c, uint32_t msr, uint64_t seen, uint64_t expected);

/* The write must raise #GP(0), and change nothing. */
bool expect_write_faults(struct check *c, uint32_t msr, uint64_t value);
