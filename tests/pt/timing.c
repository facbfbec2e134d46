/*
 * Hazard:   a decoder builds its clock from TSC, TMA, MTC, CBR and CYC, and cannot check any.
 * Stimulus: walks with each of them on and off, between two readings of the TSC.
 * Failure:  a packet that is missing, unasked for, or outside the time that really passed.
 * The bounds are wide: a pass says nothing of precision.
 */
#include "kernel/cpu/x86.h"
#include "kernel/time/clock.h"
#include "tests/pt/trial.h"

#define TIMING_PACKETS (BIT(PACKET_TSC) | BIT(PACKET_TMA) | BIT(PACKET_MTC) | BIT(PACKET_CYC))

enum { LEAF_CRYSTAL = 0x15, TSC_SLACKS_A_SECOND = 10000, TMA_ATTEMPTS = 64, SKL069_THRESHOLD = 13 };

/* Above this MTCFreq, the branches of the wait would lap the ring. */
enum { MTC_WAITS = 16, HIGHEST_MTC_FREQUENCY = 9 };

static void timing_off(struct core *c)
{
    if (trial_stream(c, &(struct trial){0}))
        core_judged(c, judge_absent(&c->capture, TIMING_PACKETS));
}

static bool sent_at_each_enable(struct core *c, uint64_t ctl, enum packet_kind kind)
{
    struct trial trial = {.ctl = ctl, .body = walk_via_pause, .shows = SHOWS_OUTER_THIRDS};

    return trial_stream(c, &trial) && core_judged(c, judge_sent_at_each_enable(&c->capture, kind));
}

static void tsc(struct core *c)
{
    if (sent_at_each_enable(c, TRACE_KERNEL | RTIT_CTL_TSC_EN, PACKET_TSC))
        core_judged(c, judge_tsc(&c->capture, clock_tsc_hz() / TSC_SLACKS_A_SECOND));
}

static void cbr(struct core *c)
{
    if (sent_at_each_enable(c, TRACE_KERNEL, PACKET_CBR))
        core_judged(c, judge_cbr(&c->capture));
}

static void walk_and_wait(const uint8_t *steps, size_t count, uint64_t ticks)
{
    for (int wait = 0; wait < MTC_WAITS; wait++) {
        for (uint64_t start = read_tsc(); read_tsc() - start <= ticks;)
            compiler_barrier();
        walk(steps, count, 0);
    }
}

/* Traces MTC_WAITS periods or more. Gives the most that can have passed, or 0 if it has ended. */
static uint64_t trace_mtcs(struct core *c, struct trial *trial, unsigned frequency)
{
    struct cpuid crystal = cpuid(LEAF_CRYSTAL, 0);

    if (!crystal.eax || crystal.ebx < crystal.eax)
        return core_skip(c, "CPUID leaf 15H does not give the crystal clock's ratio");
    core_doing(c, "MTCFreq %u", frequency);
    trial->ctl = TRACE_KERNEL | RTIT_CTL_TSC_EN | RTIT_CTL_MTC_EN | RTIT_CTL_MTC_FREQ(frequency);
    trial->body = walk_and_wait;
    trial->steps = TRACE_WAYPOINTS;
    trial->argument = ((uint64_t)crystal.ebx << frequency) / crystal.eax + 1;
    if (!trial_stream(c, trial))
        return 0;
    return ((c->capture.tsc_after - c->capture.tsc_before) * crystal.eax / crystal.ebx >>
            frequency) +
           2;
}

static uint16_t mtc_frequencies(struct core *c)
{
    uint16_t frequencies = c->mtc_frequencies & (BIT(HIGHEST_MTC_FREQUENCY + 1) - 1);

    if (!frequencies)
        core_skip(c, "the CPU has no MTCFreq of 9 or less");
    return frequencies;
}

static void mtc(struct core *c)
{
    uint16_t frequencies = mtc_frequencies(c);
    struct trial trial = {0};

    for (unsigned frequency = 0; frequencies >> frequency; frequency++) {
        uint64_t periods = frequencies & BIT(frequency) ? trace_mtcs(c, &trial, frequency) : 0;

        if (periods)
            core_judged(c, judge_mtc(&c->capture, periods, MTC_WAITS / 2));
    }
}

/* An SMI or a busy host can stretch a trial until the 8 bits of MTC wrap. */
static void tma(struct core *c)
{
    uint16_t frequencies = mtc_frequencies(c);
    unsigned slowest = frequencies ? 31 - __builtin_clz(frequencies) : 0;
    enum verdict verdict = VERDICT_ERROR;
    struct trial trial = {0};

    for (int attempt = 0; attempt < TMA_ATTEMPTS && verdict == VERDICT_ERROR; attempt++) {
        uint64_t periods = core_judged(c, VERDICT_PASS) ? trace_mtcs(c, &trial, slowest) : 0;

        if (!periods)
            return;
        verdict = judge_tma(&c->capture, periods, slowest);
    }
    core_judged(c, verdict);
}

/* Each step takes many cycles, so each has a CYC of its own if there is no threshold. */
static void cyc(struct core *c)
{
    if (trial_walk(c,
                   &(struct trial){.ctl = TRACE_KERNEL | RTIT_CTL_CYC_EN, .every_branch = true}) &&
        core_judged(c, judge_cyc(&c->capture, SHORT_WALK / 2, 0)))
        trial_export(c, NULL, 0);
}

static void cyc_threshold(struct core *c)
{
    struct trial trial = {.steps = ROOMY_RING / MOST_BYTES_A_STEP};

    if (c->cycle_thresholds <= 1)
        core_skip(c, "the CPU has no cycle threshold");
    for (unsigned n = 1; c->cycle_thresholds >> n; n++) {
        core_doing(c, "CycThresh %u", n);
        trial.ctl = TRACE_KERNEL | RTIT_CTL_CYC_EN | RTIT_CTL_CYC_THRESH(n);
        if (!(c->cycle_thresholds & BIT(n)) || !trial_capture(c, &trial))
            continue;

        enum verdict verdict = judge_cyc(&c->capture, 1, BIT(n - 1));

        if (n == SKL069_THRESHOLD)
            core_judged_unless(c, verdict, ERRATUM_SKL069);
        else
            core_judged(c, verdict);
    }
}

PT_TEST(timing_off, 290, "pt.timing-off", "no TSC, TMA, MTC or CYC comes unasked", 0);
PT_TEST(tsc, 290, "pt.tsc", "each enable gives a TSC packet that agrees with RDTSC", 0);
PT_TEST(cbr, 290, "pt.cbr", "each enable gives a core:bus ratio", 0);
PT_TEST(mtc, 290, "pt.mtc", "MTC follows the crystal clock, at each MTCFreq", HAS_MTC);
PT_TEST(tma, 290, "pt.tma", "a TMA follows each TSC, and agrees with the MTCs", HAS_MTC);
PT_TEST(cyc, 290, "pt.cyc", "CYC packets time the branches", HAS_PSB_AND_CYC);
PT_TEST(cyc_threshold, 290, "pt.cyc-threshold", "no CYC comes before its threshold",
        HAS_PSB_AND_CYC);
