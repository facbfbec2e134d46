/* A check is one test of the pt suite on one logical CPU: what that CPU offers, and its verdict. */
#pragma once

#include "kernel/cpu/cpu_set.h"
#include "tests/harness/core_type.h"
#include "tests/harness/expect.h"
#include "tests/harness/pt/fields.h"
#include "tests/harness/pt/tolerate.h"
#include "tests/harness/pt/traits.h"
#include "tests/pt/guarded.h"
#include "tests/pt/judge.h"
#include "tests/pt/output.h"

/* CPUID.(14H,0): EBX, and above it ECX. Read here, so that the driver's view is not trusted. */
#define HAS_CR3_FILTER BIT(0)
#define HAS_PSB_AND_CYC BIT(1)
#define HAS_ADDRESS_FILTER BIT(2)
#define HAS_MTC BIT(3)
#define HAS_PTWRITE BIT(4)
#define HAS_POWER_EVENTS BIT(5)
#define HAS_PRESERVATION BIT(6)
#define HAS_EVENT_TRACE BIT(7)
#define HAS_TNT_DISABLE BIT(8)
#define HAS_TOPA BIT(32)
#define HAS_MANY_ENTRIES BIT(33)
#define HAS_SINGLE_RANGE BIT(34)
#define HAS_FABRIC BIT(35)
#define HAS_NEWER_FEATURES ((BIT(32) - BIT(9)) | (BIT(63) - BIT(36)))
#define HAS_MEMORY_OUTPUT (HAS_TOPA | HAS_SINGLE_RANGE)

enum { ADDR_CFG_FILTER = 1, ADDR_CFG_STOP = 2 };
enum { LEAF_FEATURES = 7, LEAF_PT = 0x14, LEAF_CRYSTAL = 0x15, LEAF_CORE_TYPE = 0x1a };
#define LEAF_ADDRESS_SIZES 0x80000008

/* What the NMI handler saw. */
struct nmi_counts {
    unsigned nmis, pmis;
    uint64_t status; /* IA32_RTIT_STATUS at the last PMI */
    bool stuck;      /* bit 55 of IA32_PERF_GLOBAL_STATUS did not clear */
};

/* The CPUs on which a test has failed. */
struct failures {
    unsigned counts[CORE_TYPES];
    struct cpu_set cpus[CORE_TYPES];
};

struct check {
    struct test test; /* this CPU's own copy, whose first verdict other than PASS ends the check */
    unsigned index;

    uint64_t features;
    unsigned ranges, physical_bits, linear_bits;
    uint16_t mtc_frequencies, cycle_thresholds, psb_frequencies; /* bitmaps of the legal values */
    bool has_global_status;
    enum core_type core_type;
    struct trace_traits traits;

    bool is_sample; /* one of the first CPUs, or the first of its kind: it logs traces and notes */
    const char *skipped;             /* the reason, if it was */
    const struct failures *failures; /* of this test, on the CPUs before this one */

    struct guarded memory;
    struct output output;   /* the latest that was laid out */
    uint64_t capture_start; /* the position in it at which the latest capture begins */
    struct span stray;      /* the stray write, once one is found */
    volatile struct nmi_counts seen;
    struct capture capture; /* of the latest walk */
    struct text why;        /* a judge's reason */
};

/*
 * Runs `check` on each CPU of on_cpus= that has all of `features`, in turn, with the trace MSRs at
 * their reset values. The test passes if it ran on one at least, and is skipped if on none.
 */
void check_each_cpu(struct test *t, void (*check)(struct check *c), uint64_t features);

/* enumeration.c: fills in what the calling CPU offers. False if it has no PT. */
bool check_read_cpuid(struct check *c);
void log_cpuid_once(void);

#define PT_TEST(check, order, name, description, features) \
    static void check##_on_each_cpu(struct test *t)        \
    {                                                      \
        check_each_cpu(t, check, features);                \
    }                                                      \
    TEST(check##_on_each_cpu, order, name, description, .needs = NEED_PT)

/* For tests that share one check, and give it different arguments after `c`. */
#define PT_TEST_WITH(id, call, ...) \
    static void id(struct check *c) \
    {                               \
        call;                       \
    }                               \
    PT_TEST(id, __VA_ARGS__)

static inline bool check_ok(const struct check *c)
{
    return test_ok(&c->test);
}

/* These three end the check, unless it has ended already, and return false. */
bool check_fail(struct check *c, const char *format, ...) PRINTF_LIKE(2);
bool check_error(struct check *c, const char *format, ...) PRINTF_LIKE(2);
bool check_skip(struct check *c, const char *why);

/* Names the case at hand, such as "PSBFreq 3", in front of later reasons. */
void check_case(struct check *c, const char *format, ...) PRINTF_LIKE(2);

/* Takes over a judge's verdict on c->capture. True if it is PASS, and the check has not ended. */
bool check_judged(struct check *c, enum verdict verdict);

/* Logs what this CPU was found to do, where healthy CPUs differ. */
void check_note(const struct check *c, const char *format, ...) PRINTF_LIKE(2);

/* As check_judged(), but a FAIL is put down to `erratum` if this CPU may have it. */
bool check_judged_unless(struct check *c, enum verdict verdict, enum erratum erratum);

/* The same for a FAIL that no judge gave, with `what` as its reason. */
bool check_fail_unless(struct check *c, enum erratum erratum, const char *what);
