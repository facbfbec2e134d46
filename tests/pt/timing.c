/*
 * Hazard:   a decoder builds its clock from TSC, TMA, MTC, CBR and CYC, and cannot check any.
 * Stimulus: walks with each of them on and off, between two readings of the TSC.
 * Failure:  a packet that is missing, unasked for, or outside the time that really passed.
 * The bounds are wide: a pass says nothing of precision.
 */
#include "kernel/cpu/x86.h"
#include "kernel/time/clock.h"
#include "tests/pt/traced_walk.h"

#define TIMING_PACKETS (BIT(PACKET_TSC) | BIT(PACKET_TMA) | BIT(PACKET_MTC) | BIT(PACKET_CYC))

enum { TSC_SLACKS_A_SECOND = 10000, TMA_ATTEMPTS = 64, SKL069_THRESHOLD = 13 };

/* Above this MTCFreq, the branches of the wait would lap the ring. */
enum { MTC_WAITS = 16, HIGHEST_MTC_FREQUENCY = 9 };

static void timing_off(struct check *c)
{
    if (expect_stream(c, &(struct traced_walk){0}))
        check_judged(c, judge_absent(&c->capture, TIMING_PACKETS | BIT(PACKET_EVENT)));
}

static bool sent_at_each_enable(struct check *c, uint64_t ctl, enum packet_kind kind)
{
    struct traced_walk traced = {.ctl = ctl, .body = walk_via_pause, .shows = SHOWS_OUTER_THIRDS};

    return expect_stream(c, &traced) &&
           check_judged(c, judge_sent_at_each_enable(&c->capture, kind));
}

static void tsc(struct check *c)
{
    if (sent_at_each_enable(c, TRACE_KERNEL | RTIT_CTL_TSC_EN, PACKET_TSC))
        check_judged(c, judge_tsc(&c->capture, clock_tsc_hz() / TSC_SLACKS_A_SECOND));
}

static void cbr(struct check *c)
{
    if (sent_at_each_enable(c, TRACE_KERNEL, PACKET_CBR))
        check_judged(c, judge_cbr(&c->capture));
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
static uint64_t trace_mtcs(struct check *c, struct traced_walk *traced, unsigned frequency)
{
    struct cpuid crystal = cpuid(LEAF_CRYSTAL, 0);

    if (!crystal.eax || crystal.ebx < crystal.eax)
        return check_skip(c, "CPUID leaf 15H does not give the crystal clock's ratio");
    check_case(c, "MTCFreq %u", frequency);
    traced->ctl = TRACE_KERNEL | RTIT_CTL_TSC_EN | RTIT_CTL_MTC_EN | RTIT_CTL_MTC_FREQ(frequency);
    traced->body = walk_and_wait;
    traced->steps = TRACE_WAYPOINTS;
    traced->argument = ((uint64_t)crystal.ebx << frequency) / crystal.eax + 1;
    if (!expect_stream(c, traced))
        return 0;
    return ((c->capture.tsc_after - c->capture.tsc_before) * crystal.eax / crystal.ebx >>
            frequency) +
           2;
}

static uint16_t mtc_frequencies(struct check *c)
{
    uint16_t frequencies = c->mtc_frequencies & (BIT(HIGHEST_MTC_FREQUENCY + 1) - 1);

    if (!frequencies)
        check_skip(c, "the CPU has no MTCFreq of 9 or less");
    return frequencies;
}

static void mtc(struct check *c)
{
    uint16_t frequencies = mtc_frequencies(c);
    struct traced_walk traced = {0};

    for (unsigned frequency = 0; frequencies >> frequency; frequency++) {
        uint64_t periods = frequencies & BIT(frequency) ? trace_mtcs(c, &traced, frequency) : 0;

        if (periods)
            check_judged(c, judge_mtc(&c->capture, periods, MTC_WAITS / 2));
    }
}

/* An SMI or a busy host can stretch a walk until the 8 bits of MTC wrap. */
static void tma(struct check *c)
{
    uint16_t frequencies = mtc_frequencies(c);
    unsigned slowest = frequencies ? 31 - __builtin_clz(frequencies) : 0;
    enum verdict verdict = VERDICT_ERROR;
    struct traced_walk traced = {0};

    for (int attempt = 0; attempt < TMA_ATTEMPTS && verdict == VERDICT_ERROR; attempt++) {
        uint64_t periods = check_judged(c, VERDICT_PASS) ? trace_mtcs(c, &traced, slowest) : 0;

        if (!periods)
            return;
        verdict = judge_tma(&c->capture, periods, slowest);
    }
    check_judged(c, verdict);
}

/* Each step takes many cycles, so each has a CYC of its own if there is no threshold. */
static void cyc(struct check *c)
{
    if (expect_walk(c, &(struct traced_walk){.ctl = TRACE_KERNEL | RTIT_CTL_CYC_EN,
                                             .every_branch = true}) &&
        check_judged(c, judge_cyc(&c->capture, SHORT_WALK / 2, 0)))
        export_capture(c, NULL, 0);
}

static void cyc_threshold(struct check *c)
{
    struct traced_walk traced = {.steps = ROOMY_OUTPUT / MOST_BYTES_A_STEP};

    if (c->cycle_thresholds <= 1)
        check_skip(c, "the CPU has no cycle threshold");
    for (unsigned n = 1; c->cycle_thresholds >> n; n++) {
        check_case(c, "CycThresh %u", n);
        traced.ctl = TRACE_KERNEL | RTIT_CTL_CYC_EN | RTIT_CTL_CYC_THRESH(n);
        if (!(c->cycle_thresholds & BIT(n)) || !capture_walk(c, &traced))
            continue;

        enum verdict verdict = judge_cyc(&c->capture, 1, BIT(n - 1));

        if (n == SKL069_THRESHOLD)
            check_judged_unless(c, verdict, ERRATUM_SKL069);
        else
            check_judged(c, verdict);
    }
}

PT_TEST(timing_off, 290, "pt.timing-off", "no TSC, TMA, MTC, CYC or event packet comes unasked", 0);
PT_TEST(tsc, 290, "pt.tsc", "each enable gives a TSC packet that agrees with RDTSC", 0);
PT_TEST(cbr, 290, "pt.cbr", "each enable gives a core:bus ratio", 0);
PT_TEST(mtc, 290, "pt.mtc", "MTC follows the crystal clock, at each MTCFreq", HAS_MTC);
PT_TEST(tma, 290, "pt.tma", "a TMA follows each TSC, and agrees with the MTCs", HAS_MTC);
PT_TEST(cyc, 290, "pt.cyc", "CYC packets time the branches", HAS_PSB_AND_CYC);
PT_TEST(cyc_threshold, 290, "pt.cyc-threshold", "no CYC comes before its threshold",
        HAS_PSB_AND_CYC);
