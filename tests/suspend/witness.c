#include "tests/suspend/witness.h"

#include "kernel/cpu/msr.h"
#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"

/*
 * The last sample is taken well before the sleep, so that a position saved then is stale. By
 * default the sleep comes early in a region, so that no PMI or padding follows close on the wake.
 */
enum { LAST_SAMPLE_DISTANCE = 0x400, SLEEP_OFFSET = 0x600, PLACES_APART = 8 * KIB };

enum { SHORT_WORKLOAD_BYTES = 128, READER_TURNS_PER_LAP = 16 };

void witness_memory(struct cycle *cycle, bool deep)
{
    enum suspects suspects = SUSPECT_TRACE;

    for (unsigned cpu = 0; cpu < cycle->rig->tracer_count; cpu++) {
        const struct evidence *e = &cycle->rig->tracers[cpu].evidence;

        if (e->misdirected && !e->at_misdirection.base)
            suspects = SUSPECT_TRACE_AT_ZERO;
    }
    watch_check(cycle->rig->watch, deep, suspects, &cycle->window.damage);
}

void witness_sample(struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    uint8_t sample[SAMPLE_BYTES], expected[SAMPLE_BYTES];

    if (!tracer->aux.snapshot || tracer->event.state != EVENT_ACTIVE)
        return;

    bool sampled = event_sample_aux(&tracer->event, sample, sizeof(sample));
    struct pt_registers frozen = registers_freeze();

    aux_copy(&tracer->aux, e->enable_position + aux_size(&tracer->aux) - sizeof(sample), expected,
             sizeof(expected));
    e->sample_wrong |= !sampled || memcmp(sample, expected, sizeof(sample)) != 0;
    registers_thaw(&frozen);
}

void witness_enable(struct cycle *cycle, struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    struct pt_registers now = registers_read();

    e->enables++;
    if (e->stage == STAGE_RESUMING && !e->restarted) {
        e->restarted = true;
        e->at_restart = now;
    }
    if (registers_locate(&now, &tracer->ring, &e->enable_position))
        return;
    if (!e->misdirected)
        e->at_misdirection = now;
    e->misdirected = true;
    containment_divert(&cycle->rig->containment);
}

void witness_stop(struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    uint64_t end;

    if (e->stopped)
        return;
    tracer_stop(tracer);
    e->stopped = true;
    e->at_stop = registers_read();
    e->aux_head = tracer->aux.head % aux_size(&tracer->aux);
    e->head_right = registers_locate(&e->at_stop, &tracer->ring, &end) &&
                    (e->aux_head == end || e->aux_head == tracer_next_position(tracer, end));
}

/* The dumps are of the first contained stretch in which a trace went astray. */
static void contain(struct cycle *cycle)
{
    containment_begin(&cycle->rig->containment);
    if (!cycle->window.damage.by_trace.count)
        memcpy(cycle->page_zero_before, phys_to_virt(0), DUMP_BYTES);
}

/* Ends a contained stretch, with the trace frozen. It goes on only if all is well. */
static bool release_if_sound(struct cycle *cycle, struct tracer *tracer,
                             const struct pt_registers *frozen, bool sound)
{
    if (!cycle->window.damage.by_trace.count) {
        memcpy(cycle->page_zero_after, phys_to_virt(0), DUMP_BYTES);
        memcpy(cycle->decoy_after, phys_to_virt(cycle->rig->watch->decoy), DUMP_BYTES);
    }
    witness_memory(cycle, false);
    sound = sound && !tracer->evidence.misdirected && !cycle->window.damage.by_trace.count;
    if (!sound)
        witness_stop(tracer);
    containment_end(&cycle->rig->containment);
    if (sound)
        registers_thaw(frozen);
    return sound;
}

/* The first enable of a cycle follows the last cycle's wake, so it is contained too. */
void witness_start(struct cycle *cycle, struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    uint64_t position;

    contain(cycle);
    tracer_start(tracer);
    tracer_run(tracer, SHORT_WORKLOAD_BYTES);
    e->running = registers_freeze();

    bool sound = registers_locate(&e->running, &tracer->ring, &position) &&
                 e->running.ctl & RTIT_CTL_TRACE_EN && !(e->running.status & RTIT_STATUS_ERROR);

    if (release_if_sound(cycle, tracer, &e->running, sound))
        e->stage = STAGE_STEERING;
}

void witness_steer(struct cycle *cycle, struct tracer *tracer)
{
    size_t size = aux_size(&tracer->aux), places = size / PLACES_APART;
    uint64_t target = cycle->position;

    if (tracer->evidence.stage != STAGE_STEERING)
        return;
    if (!target)
        target = SLEEP_OFFSET +
                 (places > 1 ? 1 + random_below(&tracer->random, places - 1) : 0) * PLACES_APART;

    bool steered = tracer_steer(tracer, target + size - LAST_SAMPLE_DISTANCE);

    witness_sample(tracer);
    if (steered && tracer_steer(tracer, target))
        tracer->evidence.stage = STAGE_SLEEPING;
    else
        witness_stop(tracer);
}

void witness_sleep(struct cycle *cycle, struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;

    e->at_sleep = registers_freeze();
    if (tracer->cpu == 0)
        witness_memory(cycle, true);
    if (e->stage == STAGE_SLEEPING) {
        registers_locate(&e->at_sleep, &tracer->ring, &e->sleep_position);
        e->sleep_position = tracer_next_position(tracer, e->sleep_position);
        for (size_t i = 0; i < CONTINUITY_MARKED_BYTES; i++)
            *aux_byte(&tracer->aux, e->sleep_position + i) = CONTINUITY_MARK;
        aux_copy(&tracer->aux, e->sleep_position, tracer->before, aux_size(&tracer->aux));
        if (cycle->scenario->keeps_registers)
            e->stage = STAGE_RESUMING;
    }
    registers_thaw(&e->at_sleep);
}

void witness_wake(struct tracer *tracer)
{
    tracer->evidence.at_wake = registers_read();
    tracer->evidence.woke = true;
}

void witness_restore(struct cycle *cycle, struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    struct pt_registers now = registers_freeze();
    size_t size = aux_size(&tracer->aux);
    uint64_t position;

    if (tracer->cpu == 0)
        window_check_at_wake(&cycle->window, cycle->rig->watch);
    if (e->stage == STAGE_SLEEPING) {
        aux_copy(&tracer->aux, e->sleep_position, tracer->after, size);
        e->changed_in_sleep = !(e->at_sleep.ctl & RTIT_CTL_TRACE_EN) &&
                              memcmp(tracer->before, tracer->after, size) != 0;
        e->state_kept = registers_locate(&e->at_wake, &tracer->ring, &position);
        e->stage = STAGE_RESUMING;
        contain(cycle);
        if (!e->state_kept)
            containment_divert(&cycle->rig->containment);
    }
    registers_thaw(&now);
}

void witness_resume(struct cycle *cycle, struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    size_t size = aux_size(&tracer->aux);
    uint64_t position = e->sleep_position;

    if (e->stage != STAGE_RESUMING)
        return;
    witness_sample(tracer);
    tracer_run(tracer, injected(INJECT_LAP) ? size : SHORT_WORKLOAD_BYTES);
    e->resumed = registers_freeze();

    bool in_ring = registers_locate(&e->resumed, &tracer->ring, &position);

    e->bytes_resumed = (position + size - e->sleep_position) % size;
    aux_copy(&tracer->aux, e->sleep_position, tracer->after, size);
    e->continuity = continuity_judge(tracer->before, tracer->after, size, e->bytes_resumed);
    e->traced = in_ring && e->continuity.outcome == CONTINUES;
    if (release_if_sound(cycle, tracer, &e->resumed, e->traced && !cycle->scenario->stays_off))
        e->stage = STAGE_RUNNING_ON;
}

/* Before the driver can clear it. A normal buffer may stop; its PMI restarts it. */
static void check_status(struct tracer *tracer)
{
    struct pt_registers now = registers_freeze();

    if (now.status & (RTIT_STATUS_ERROR | (tracer->aux.snapshot ? RTIT_STATUS_STOPPED : 0)))
        tracer->evidence.bad_status = now.status;
    registers_thaw(&now);
}

/* The workload is random, so a page that reads as it did at the wake was not written since. */
static void find_unwritten_page(struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    size_t size = aux_size(&tracer->aux);

    for (size_t page = 0; page < size && !e->left_unwritten; page += PAGE_SIZE) {
        size_t at = page;

        while (at < page + PAGE_SIZE &&
               *aux_byte(&tracer->aux, at) == tracer->after[(at + size - e->sleep_position) % size])
            at++;
        e->left_unwritten = at == page + PAGE_SIZE;
        e->unwritten_offset = page;
    }
}

static void kill_trace_if_injected(void)
{
    if (!injected(INJECT_TRACE_ERROR) && !injected(INJECT_TRACE_ENDS))
        return;

    struct pt_registers now = registers_freeze();

    if (injected(INJECT_TRACE_ERROR)) {
        msr_write(IA32_RTIT_STATUS, RTIT_STATUS_ERROR);
        registers_thaw(&now);
    }
}

void witness_run_on(struct tracer *tracer, unsigned laps)
{
    struct evidence *e = &tracer->evidence;
    size_t size = aux_size(&tracer->aux);
    uint64_t tail = tracer->aux.tail;

    kill_trace_if_injected();
    for (unsigned turn = 0; turn <= laps * READER_TURNS_PER_LAP; turn++) {
        tracer_run(tracer, size / READER_TURNS_PER_LAP);
        irq_work_flush();
    }
    check_status(tracer);
    if (tracer->aux.snapshot)
        find_unwritten_page(tracer);
    else
        e->stalled = tracer->aux.tail - tail <= (laps - 1) * size / 2; /* the reader lags */
    witness_sample(tracer);
}
