#include "tests/suspend/cycle.h"

#include "drivers/pt/pt.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "kernel/power/sleep.h"

/*
 * Places in a region. The last sample is taken well before the sleep, so that a position saved
 * then is stale; and the trace after the wake ends well before the region does, so that no PMI
 * and no padding comes between the two sides of the sleep.
 */
enum { LAST_SAMPLE_OFFSET = 0x200, SLEEP_OFFSET = 0x600, PLACES_APART = 8 * KIB };

enum { SHORT_WORKLOAD_BYTES = 128, LONG_WORKLOAD_LAPS = 4 };

struct cycle {
    struct rig *rig;
    struct evidence *evidence;
    uint64_t enable_position; /* in the ring, at the driver's latest enable */
};

static void check_memory(struct cycle *cycle, bool deep)
{
    struct evidence *e = cycle->evidence;
    bool aimed_at_zero = e->misdirected && !e->at_misdirection.base;

    watch_check(cycle->rig->watch, deep, aimed_at_zero ? SUSPECT_TRACE_AT_ZERO : SUSPECT_TRACE,
                &e->window.damage);
}

static bool went_astray(const struct evidence *e)
{
    return e->misdirected || e->window.damage.by_trace.count;
}

/* A sample must be the bytes just before the place at which its restart goes on. */
static void take_sample(struct cycle *cycle)
{
    struct rig *rig = cycle->rig;
    uint8_t sample[SAMPLE_BYTES], expected[SAMPLE_BYTES];

    if (!rig->mode->snapshot)
        return;

    bool sampled = event_sample_aux(&rig->event, sample, sizeof(sample));
    struct pt_registers frozen = registers_freeze();

    aux_copy(&rig->aux, cycle->enable_position + aux_size(&rig->aux) - sizeof(sample), expected,
             sizeof(expected));
    cycle->evidence->sample_wrong |= !sampled || memcmp(sample, expected, sizeof(sample)) != 0;
    registers_thaw(&frozen);
}

static void stop(struct cycle *cycle)
{
    rig_stop(cycle->rig);
    cycle->evidence->at_stop = registers_read();
    cycle->evidence->aux_head = cycle->rig->aux.head % aux_size(&cycle->rig->aux);
}

/* Ends a contained stretch, with the trace frozen. It goes on only if all is well. */
static bool release_if_sound(struct cycle *cycle, const struct pt_registers *frozen, bool sound)
{
    struct evidence *e = cycle->evidence;
    struct rig *rig = cycle->rig;

    memcpy(e->page_zero_after, phys_to_virt(0), DUMP_BYTES);
    memcpy(e->decoy_after, phys_to_virt(rig->watch->decoy), DUMP_BYTES);
    check_memory(cycle, false);
    sound = sound && !went_astray(e);
    if (!sound)
        stop(cycle);
    containment_end(&rig->containment);
    if (sound)
        registers_thaw(frozen);
    return sound;
}

static void contain(struct cycle *cycle)
{
    containment_begin(&cycle->rig->containment);
    memcpy(cycle->evidence->page_zero_before, phys_to_virt(0), DUMP_BYTES);
}

static void before_enable(struct cycle *cycle)
{
    struct evidence *e = cycle->evidence;
    struct pt_registers now = registers_read();

    if (e->stage == STAGE_RESUMING && !e->restarted) {
        e->restarted = true;
        e->at_restart = now;
    }
    if (rig_locate(cycle->rig, &now, &cycle->enable_position))
        return;
    if (!e->misdirected)
        e->at_misdirection = now;
    e->misdirected = true;
    containment_divert(&cycle->rig->containment);
}

/* The first enable of a cycle follows the last cycle's wake, so it is contained too. */
static bool start(struct cycle *cycle)
{
    struct evidence *e = cycle->evidence;
    uint64_t position;

    irq_disable();
    contain(cycle);
    rig_start(cycle->rig);
    rig_trace(cycle->rig, SHORT_WORKLOAD_BYTES);
    e->running = registers_freeze();

    bool sound = rig_locate(cycle->rig, &e->running, &position) &&
                 e->running.ctl & RTIT_CTL_TRACE_EN && !(e->running.status & RTIT_STATUS_ERROR);
    bool started = release_if_sound(cycle, &e->running, sound);

    irq_enable();
    return started;
}

/* AML has run, for who knows how long: bring the trace to a known kind of place. */
static void steer(struct cycle *cycle)
{
    struct rig *rig = cycle->rig;
    uint64_t places = aux_size(&rig->aux) / PLACES_APART;
    uint64_t place = places ? (1 + random_below(rig->random, places - 1)) * PLACES_APART : 0;
    bool steered = rig_steer(rig, place + LAST_SAMPLE_OFFSET);

    take_sample(cycle);
    if (steered && rig_steer(rig, place + SLEEP_OFFSET))
        cycle->evidence->stage = STAGE_SLEEPING;
    else
        stop(cycle);
}

static void before_power_off(struct cycle *cycle)
{
    struct evidence *e = cycle->evidence;
    struct rig *rig = cycle->rig;

    e->at_sleep = registers_freeze();
    check_memory(cycle, true);
    rig_locate(rig, &e->at_sleep, &e->sleep_position);
    for (size_t i = 0; i < CONTINUITY_MARKED_BYTES; i++)
        *aux_byte(&rig->aux, e->sleep_position + i) = CONTINUITY_MARK;
    aux_copy(&rig->aux, e->sleep_position, rig->before, aux_size(&rig->aux));
    registers_thaw(&e->at_sleep);
}

static void before_resume(struct cycle *cycle)
{
    struct evidence *e = cycle->evidence;
    struct rig *rig = cycle->rig;
    struct pt_registers now = registers_freeze();
    size_t size = aux_size(&rig->aux);
    uint64_t position;

    window_check_at_wake(&e->window, rig->watch);
    aux_copy(&rig->aux, e->sleep_position, rig->after, size);
    e->changed_in_sleep =
        !(e->at_sleep.ctl & RTIT_CTL_TRACE_EN) && memcmp(rig->before, rig->after, size) != 0;
    e->state_kept = rig_locate(rig, &e->at_wake, &position);
    contain(cycle);
    if (!e->state_kept)
        containment_divert(&rig->containment);
    if (e->stage == STAGE_SLEEPING)
        e->stage = STAGE_RESUMING;
    registers_thaw(&now);
}

/* Before interrupts and AML, whose trace could lap the ring. */
static void after_resume(struct cycle *cycle)
{
    struct evidence *e = cycle->evidence;
    struct rig *rig = cycle->rig;
    size_t size = aux_size(&rig->aux);
    uint64_t position = e->sleep_position;

    take_sample(cycle);
    rig_trace(rig, injected(INJECT_LAP) ? size : SHORT_WORKLOAD_BYTES);
    e->resumed = registers_freeze();

    bool in_ring = rig_locate(rig, &e->resumed, &position);

    aux_copy(&rig->aux, e->sleep_position, rig->after, size);
    e->continuity = continuity_judge(rig->before, rig->after, size,
                                     (position + size - e->sleep_position) % size);
    e->window.traced = in_ring && e->continuity.outcome == CONTINUES;
    if (release_if_sound(cycle, &e->resumed, e->window.traced))
        e->stage = STAGE_RUNNING_ON;
}

static void at_probe(const struct probe_point *point, void *context)
{
    struct cycle *cycle = context;
    enum stage stage = cycle->evidence->stage;

    if (point == &probe_pt_enable)
        before_enable(cycle);
    else if (point == &probe_sleep_quiesced)
        steer(cycle);
    else if (point == &probe_sleep_suspended)
        before_power_off(cycle);
    else if (point == &probe_wake_first)
        cycle->evidence->at_wake = registers_read();
    else if (point == &probe_wake_restored)
        before_resume(cycle);
    else if (point == &probe_sleep_resumed && stage == STAGE_RESUMING)
        after_resume(cycle);
    else if (point == &probe_sleep_resumed)
        containment_end(&cycle->rig->containment);
}

/* Several laps with interrupts on: through every region and table, and the PMIs of normal mode. */
static void run_on(struct cycle *cycle)
{
    struct rig *rig = cycle->rig;
    uint64_t tail = rig->aux.tail;

    rig_trace(rig, LONG_WORKLOAD_LAPS * aux_size(&rig->aux));
    irq_disable();
    cycle->evidence->stalled = !rig->mode->snapshot && rig->aux.tail - tail < aux_size(&rig->aux);
    take_sample(cycle);
    irq_enable();
}

void cycle_run(struct test *t, struct rig *rig, struct evidence *evidence)
{
    struct cycle cycle = {.rig = rig, .evidence = evidence};

    *evidence = (struct evidence){.stage = STAGE_STARTING};
    window_open(&evidence->window);
    probe_listen(at_probe, &cycle);
    if (start(&cycle)) {
        evidence->stage = STAGE_STEERING;
        window_sleep(&evidence->window, t);
    }
    if (evidence->stage == STAGE_RUNNING_ON)
        run_on(&cycle);
    if (rig->reading || rig->event.state == EVENT_ACTIVE)
        stop(&cycle);
    probe_listen(NULL, NULL);
    check_memory(&cycle, true);
    containment_end(&rig->containment);
    window_close(&evidence->window, t, rig->watch);
}
