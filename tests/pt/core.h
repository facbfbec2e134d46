/* One test of the pt suite on one logical CPU: what that CPU offers, its MSRs, and its verdict. */
#pragma once

#include "drivers/pt/registers.h"
#include "tests/pt/errata.h"
#include "tests/pt/guarded.h"
#include "tests/pt/judge.h"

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
#define HAS_NEWER_FEATURES (BIT(32) - BIT(9))
#define HAS_TOPA BIT(32)
#define HAS_MANY_ENTRIES BIT(33)
#define HAS_SINGLE_RANGE BIT(34)
#define HAS_FABRIC BIT(35)
#define HAS_MEMORY_OUTPUT (HAS_TOPA | HAS_SINGLE_RANGE)

enum { ADDRESS_RANGES_MAX = 4, ADDR_CFG_FILTER = 1, ADDR_CFG_STOP = 2 };

/* What the NMI handler saw. */
struct pmi_record {
    unsigned nmis, pmis;
    uint64_t status; /* IA32_RTIT_STATUS at the last PMI */
    bool stuck;      /* bit 55 of IA32_PERF_GLOBAL_STATUS did not clear */
};

struct core {
    struct test *test;
    unsigned index;

    uint64_t features;
    unsigned ranges, physical_bits, linear_bits;
    uint16_t mtc_frequencies, cycle_thresholds, psb_frequencies; /* bitmaps of the legal values */
    bool has_global_status;
    bool exports; /* its good traces: it is among the first CPUs, or the first of its kind */

    bool ended; /* by a FAIL, an ERROR or a SKIP; later ones are dropped */
    bool failed;
    const char *skipped; /* why */
    char doing[96];      /* goes in front of a reason */

    struct guarded memory;
    volatile struct pmi_record seen;
    struct capture capture; /* of the latest trial */
    struct text why;
};

/*
 * Runs `check` on each CPU that has all of `features`, in turn, with the trace MSRs at their reset
 * values. The test passes if it ran on one at least, and is skipped if on none.
 */
void run_on_each_core(struct test *t, void (*check)(struct core *c), uint64_t features);

/* enumeration.c: fills in what the calling CPU offers. False if it has no PT. */
bool core_read_cpuid(struct core *c);
void log_cpuid_once(void);

#define PT_TEST(check, order, name, description, features) \
    static void check##_on_each_core(struct test *t)       \
    {                                                      \
        run_on_each_core(t, check, features);              \
    }                                                      \
    TEST(check##_on_each_core, order, name, description, .needs = NEED_PT)

/* These three end the check on this CPU, and return false. */
bool core_fail(struct core *c, const char *format, ...) PRINTF_LIKE(2);
bool core_error(struct core *c, const char *format, ...) PRINTF_LIKE(2);
bool core_skip(struct core *c, const char *why);

/* Names the case at hand, such as "PSBFreq 3". */
void core_doing(struct core *c, const char *format, ...) PRINTF_LIKE(2);

/* Takes over a judge's verdict on c->capture. True if it is PASS, and the check has not ended. */
bool core_judged(struct core *c, enum verdict verdict);

/* Whether this CPU's model has the erratum. Never, with errata=none. */
bool cpu_may_have(enum erratum erratum);

/* For something wrong that `erratum` explains: true, and logged, if this CPU may have it. */
bool core_tolerates(struct core *c, enum erratum erratum);

/* As core_judged(), but a FAIL is put down to `erratum` if this CPU may have it. */
bool core_judged_unless(struct core *c, enum verdict verdict, enum erratum erratum);

/* The same for a FAIL that no judge gave, with `what` as its reason. */
bool core_excuses(struct core *c, enum erratum erratum, const char *what);
