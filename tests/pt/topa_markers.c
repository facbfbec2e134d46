/*
 * Hazard:   STOP and INT are all that keeps a trace from overwriting data that is not yet read.
 * Stimulus: fill a region that has them, and walk on well past its end.
 * Failure:  output after a STOP, a wrong place or status, or a PMI that is missing or too early.
 * The PMI may skid by any number of bytes, and comes a little early with single-entry tables.
 */
#include "drivers/irq/lapic.h"
#include "tests/pt/traced_walk.h"

#define MARKED_REGION (64 * KIB)

enum { LVT_DELIVERY_MODE = 0x700, LVT_NMI = 0x400, LVT_MASKED = 0x10000 };

/* The trace starts this far from the region's end, and its walk gives several times as much. */
enum { RUN_UP = 1024, STEPS = 1500 };

/* The first region gets `markers`. Where the CPU allows it, a second one follows. */
static bool marked_output(struct check *c, struct output *output, uint64_t markers)
{
    uint64_t second = c->features & HAS_MANY_ENTRIES ? ROOMY_OUTPUT : 0;

    if (markers & TOPA_INT && !c->has_global_status)
        return check_skip(c, "the CPU has no IA32_PERF_GLOBAL_STATUS");
    if (!output_topa(c, output, &(struct topa_layout){.sizes = {MARKED_REGION, second}}))
        return false;
    *output_entry(output, 0) |= markers;
    return true;
}

static bool fill_region(struct check *c, const struct output *output)
{
    uint64_t markers = *output_entry(output, 0);

    return expect_walk(c, &(struct traced_walk){.output = output,
                                                .from = MARKED_REGION - RUN_UP,
                                                .steps = STEPS,
                                                .stop_at = markers & TOPA_STOP ? MARKED_REGION : 0,
                                                .interrupted = markers & TOPA_INT});
}

static void stop(struct check *c)
{
    struct output output;

    if (marked_output(c, &output, TOPA_STOP) && fill_region(c, &output))
        export_capture(c, NULL, 0);
}

/* A STOP has no effect until its region is full, and none once software has moved on. */
static void restart(struct check *c)
{
    struct output output;

    if (!marked_output(c, &output, TOPA_STOP))
        return;
    check_case(c, "before the stop");
    expect_walk(c, &(struct traced_walk){.output = &output});
    check_case(c, "at the stop");
    fill_region(c, &output);
    check_case(c, "after the stop");
    expect_walk(c, &(struct traced_walk){.output = &output, .from = MARKED_REGION % output.size});
}

static bool pmi_came(struct check *c)
{
    uint32_t lvt = lapic_pmi_entry();

    if (!c->seen.pmis)
        return check_fail(
            c,
            "the region with INT filled, but no PMI came; bit 55 of "
            "IA32_PERF_GLOBAL_STATUS is %d, and the LVT performance entry is %#x (%s, "
            "%s)",
            !!(msr_read(IA32_PERF_GLOBAL_STATUS) & GLOBAL_STATUS_TOPA_PMI), lvt,
            (lvt & LVT_DELIVERY_MODE) == LVT_NMI ? "NMI" : "not NMI",
            lvt & LVT_MASKED ? "masked" : "not masked");
    return !c->seen.stuck || check_fail(c, "bit 55 of IA32_PERF_GLOBAL_STATUS cannot be cleared");
}

static void interrupt(struct check *c)
{
    struct output output;

    if (!marked_output(c, &output, TOPA_INT) ||
        !expect_walk(c, &(struct traced_walk){.output = &output}))
        return;
    /* The second shows that the handler's acknowledgement was enough. */
    for (int pmi = 1; pmi <= 2; pmi++) {
        check_case(c, "PMI %d", pmi);
        if (!fill_region(c, &output) || !pmi_came(c))
            return;
    }
}

static void interrupt_and_stop(struct check *c)
{
    struct output output;

    if (marked_output(c, &output, TOPA_INT | TOPA_STOP) && fill_region(c, &output) && pmi_came(c) &&
        c->features & HAS_MANY_ENTRIES && !(c->seen.status & RTIT_STATUS_STOPPED))
        check_fail(c, "the PMI came before the stop: its handler read %s",
                   REGISTER_TEXT(IA32_RTIT_STATUS, c->seen.status));
}

PT_TEST(stop, 255, "pt.topa-stop", "STOP ends the output at the region's last byte", HAS_TOPA);
PT_TEST(restart, 255, "pt.topa-restart", "after a STOP, the trace can go on in the next region",
        HAS_TOPA);
PT_TEST(interrupt, 255, "pt.topa-int", "INT raises a PMI, and the trace goes on", HAS_TOPA);
PT_TEST(interrupt_and_stop, 255, "pt.topa-int-stop", "with INT and STOP, the PMI finds Stopped set",
        HAS_TOPA);
