/*
 * Hazard:   a decoder can only start at a PSB+, and a driver counts on PacketByteCnt to get one.
 * Stimulus: long walks at each PSB frequency, and short ones that keep the byte count.
 * Failure:  a PSB+ without its status, a wrong average distance, or a count that does not count.
 */
#include "kernel/cpu/x86.h"
#include "tests/pt/traced_walk.h"

/* Larger periods would need more memory than a capture holds. */
enum { PERIODS_A_WALK = 8, HIGHEST_FREQUENCY = 5, COUNT_ATTEMPTS = 4 };

static void walk_for_bytes(const uint8_t *steps, size_t count, uint64_t bytes)
{
    for (uint64_t done = 0; done <= bytes; done += count * LEAST_BYTES_A_STEP)
        walk(steps, count, 0);
}

/* STOP makes the trace as long as the region, however many bytes the CPU spends on a step. */
static bool fill(struct check *c, uint64_t ctl, uint64_t size)
{
    struct output output;

    check_free(c);
    if (!output_topa(c, &output, &(struct topa_layout){.sizes = {size}}))
        return false;
    *output_entry(&output, 0) |= TOPA_STOP;
    return expect_stream(c, &(struct traced_walk){.output = &output,
                                                  .ctl = ctl,
                                                  .body = walk_for_bytes,
                                                  .argument = 2 * size,
                                                  .steps = 2UL * SHORT_WALK,
                                                  .stop_at = size});
}

static void contents(struct check *c)
{
    if (fill(c, TRACE_KERNEL, 32 * KIB))
        check_judged(c, judge_psb_contents(&c->capture, align_down(read_cr3(), PAGE_SIZE)));
}

static void frequency(struct check *c)
{
    if (!(c->psb_frequencies & (BIT(HIGHEST_FREQUENCY + 1) - 1)))
        check_skip(c, "the CPU has no PSB period of 64 KiB or less");
    for (unsigned n = 0; n <= HIGHEST_FREQUENCY && check_ok(c); n++) {
        uint64_t period = 2 * KIB << n;

        check_case(c, "PSBFreq %u", n);
        if (c->psb_frequencies & BIT(n) &&
            fill(c, TRACE_KERNEL | RTIT_CTL_PSB_FREQ(n), PERIODS_A_WALK * period))
            check_judged(c, judge_psb_period(&c->capture, period));
    }
}

static uint64_t byte_count_of(uint64_t status)
{
    return (status & RTIT_STATUS_BYTE_COUNT) >> 32;
}

/* The CPU may change the count at any time, and need not count padding: one good try will do. */
static void byte_count(struct check *c)
{
    struct traced_walk traced = {.steps = SHORT_WALK / 2};
    uint64_t counted = 0;

    for (int attempt = 0; attempt < COUNT_ATTEMPTS; attempt++) {
        if (!expect_stream(c, &traced))
            return;
        counted = byte_count_of(traced.status);
        if (counted >= traced.steps * LEAST_BYTES_A_STEP / 2 && counted <= 2 * c->capture.size)
            return;
    }
    check_fail(c, "PacketByteCnt went from 0 to %lu in %zu bytes of trace", counted,
               c->capture.size);
}

PT_TEST(contents, 275, "pt.psb-contents", "a periodic PSB+ holds FUP, MODE.Exec, PIP and CBR",
        HAS_TOPA);
PT_TEST(frequency, 275, "pt.psb-frequency", "PSBs come as often as PSBFreq says",
        HAS_TOPA | HAS_PSB_AND_CYC);
PT_TEST(byte_count, 275, "pt.byte-count", "PacketByteCnt counts the bytes written",
        HAS_PSB_AND_CYC);
