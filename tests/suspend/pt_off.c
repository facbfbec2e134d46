/*
 * Hazard:   a machine that cannot sleep, or whose firmware writes to RAM, would be taken for a
 *           machine whose PT is at fault.
 * Stimulus: S3 with no trace, and with known values in registers that only the kernel's own
 *           save and restore can bring back.
 * Failure:  one of those values was lost. Memory that changes while awake is a finding, and is
 *           excluded from the later tests; if the decoy or a guard does, that is an ERROR.
 */
#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/random.h"
#include "kernel/options/options.h"
#include "tests/harness/expect.h"
#include "tests/harness/sleep/engine.h"

static uint64_t read_xmm7(void)
{
    uint64_t value;

    __asm__ volatile("movq %%xmm7, %0" : "=r"(value));
    return value;
}

static void write_xmm7(uint64_t value)
{
    __asm__ volatile("movq %0, %%xmm7" : : "r"(value));
}

static uint64_t read_cstar(void)
{
    return msr_read(MSR_CSTAR);
}

static void write_cstar(uint64_t value)
{
    msr_write(MSR_CSTAR, value);
}

/* One of each kind. The kernel has no other use for them. */
static const struct {
    const char *name;
    uint64_t (*read)(void);
    void (*write)(uint64_t value);
} sentinels[] = {
    {"DR1", read_dr1, write_dr1},
    {"XMM7", read_xmm7, write_xmm7},
    {"IA32_CSTAR", read_cstar, write_cstar},
};

static void write_sentinels(struct cycle *cycle)
{
    uint64_t *value = cycle->context;

    *value = 1 + random_below(&cycle->t->random, BIT(46)); /* canonical, as an address must be */
    for (size_t i = 0; i < ARRAY_SIZE(sentinels); i++)
        sentinels[i].write(*value);
}

static void judge(struct cycle *cycle)
{
    const uint64_t *value = cycle->context;

    INJECT(INJECT_LOSE_REGISTER, write_dr1(0));
    for (size_t i = 0; i < ARRAY_SIZE(sentinels); i++) {
        expect_hex(cycle->t, sentinels[i].read(), *value, "%s after the sleep", sentinels[i].name);
        sentinels[i].write(0);
    }
}

static void pt_off(struct test *t)
{
    sleep_test(t, chosen_state(), NULL,
               &(struct scenario){&(uint64_t){0}, .before_cycle = write_sentinels, .judge = judge});
    test_summary(t,
                 "With tracing off, the machine slept in %s and woke, and the kernel restored its "
                 "own registers.",
                 chosen_state()->title);
}

TEST(pt_off, 100, "suspend.pt-off", "the machine sleeps in S3 and wakes, with no trace running",
     .needs = NEED_SLEEP, .selection = SELECT_BY_DEFAULT, .sleeps = SLEEPS_EACH_CYCLE);
