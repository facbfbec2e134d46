#include "tests/harness/pt/witness.h"

#include "kernel/cpu/msr.h"
#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "tests/harness/pt/packet_shape.h"

/*
 * The last sample is taken well before the sleep, so that a position saved then is stale. By
 * default the sleep comes early in a region, so that no PMI or padding follows close on the wake.
 */
enum { LAST_SAMPLE_DISTANCE = 0x400, SLEEP_OFFSET = 0x600, PLACES_APART = 8 * KIB };

enum { SHORT_WORKLOAD_BYTES = 128, READER_TURNS_PER_LAP = 16 };

static bool was_pointed_at_zero(const struct cycle *cycle)
{
    for_each_tracer (tracer, cycle)
        if (tracer->evidence.misdirected && !tracer->evidence.at_misdirection.base)
            return true;
    return false;
}

/* A change is the trace's where it was pointed, next to where it writes, or if it is packets. */
enum blame witness_blame(void *context, struct span changed, enum zone zone)
{
    static const enum blame by_likeness[] = {
        [UNLIKE_TRACE] = BLAME_NONE, [LIKE_TRACE] = BLAME_LIKELY, [SURELY_TRACE] = BLAME_SURE};

    if (zone == ZONE_DECOY || zone == ZONE_GUARD || zone == ZONE_TABLE ||
        (zone == ZONE_PAGE_ZERO && was_pointed_at_zero(context)))
        return BLAME_SURE;
    INJECT(INJECT_FALSE_TRACE, return BLAME_LIKELY);
    return by_likeness[likeness_to_trace(phys_to_virt(changed.start), changed.size)];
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
    if (e->truncations != tracer->aux.truncations)
        e->unbroken_from = tracer->aux.head;
    e->truncations = tracer->aux.truncations;
    if (e->stage == STAGE_RESUMING && !e->restarted) {
        e->restarted = true;
        e->at_restart = now;
    }
    if (registers_locate(&now, &tracer->ring, &e->enable_position))
        return;
    if (!e->misdirected)
        e->at_misdirection = now;
    e->misdirected = true;
    containment_divert(&trace_of(cycle)->containment);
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

/* Ends a contained stretch, with the trace frozen. It goes on only if all is well. */
static bool release_if_sound(struct cycle *cycle, struct tracer *tracer,
                             const struct pt_registers *frozen, bool sound)
{
    cycle_check_memory(cycle, false);
    sound = sound && !tracer->evidence.misdirected && !cycle->record.awake.stray.count;
    if (!sound)
        witness_stop(tracer);
    containment_end(&trace_of(cycle)->containment);
    if (sound)
        registers_thaw(frozen);
    return sound;
}

/* The first enable of a cycle follows the last cycle's wake, so it is contained too. */
void witness_start(struct cycle *cycle, struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    uint64_t position;

    e->base_at_start = registers_read().base;
    containment_begin(&trace_of(cycle)->containment);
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
    uint64_t target = trace_of(cycle)->position;

    if (tracer->evidence.stage != STAGE_STEERING)
        return;
    if (!target)
        target = SLEEP_OFFSET +
                 (places > 1 ? 1 + random_below(&tracer->random, places - 1) : 0) * PLACES_APART;

    bool steered = tracer_steer(tracer, target + size - LAST_SAMPLE_DISTANCE);

    witness_sample(tracer);
    tracer->evidence.stuck = !steered || !tracer_steer(tracer, target);
    if (tracer->evidence.stuck)
        witness_stop(tracer);
    else
        tracer->evidence.stage = STAGE_SLEEPING;
}

/* Where the registers are kept, there is nothing to judge or to contain at the wake. */
static void pass_over_wake(const struct cycle *cycle, struct evidence *e)
{
    if (e->stage == STAGE_SLEEPING && cycle->effect == STATE_KEEPS_REGISTERS)
        e->stage = STAGE_RESUMING;
}

void witness_sleep(struct cycle *cycle, struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;

    e->at_sleep = registers_freeze();
    if (e->stage == STAGE_SLEEPING) {
        registers_locate(&e->at_sleep, &tracer->ring, &e->sleep_position);
        e->sleep_position = tracer_next_position(tracer, e->sleep_position);
        e->unbroken_bytes = e->unbroken_from ? tracer->aux.head - e->unbroken_from : UINT64_MAX;
        for (size_t i = 0; i < CONTINUITY_MARKED_BYTES; i++)
            *aux_byte(&tracer->aux, e->sleep_position + i) = CONTINUITY_MARK;
        aux_copy(&tracer->aux, e->sleep_position, tracer->before, aux_size(&tracer->aux));
    }
    pass_over_wake(cycle, e);
    registers_thaw(&e->at_sleep);
}

void witness_wake(struct tracer *tracer)
{
    tracer->evidence.at_wake = registers_read();
    tracer->evidence.woke = true;
}

/* Notes the first change to the buffer, and puts all back, so that none is taken for the trace's.
 */
static void undo_changes_in_sleep(struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    size_t size = aux_size(&tracer->aux);

    aux_copy(&tracer->aux, e->sleep_position, tracer->after, size);
    if (memcmp(tracer->before, tracer->after, size) == 0)
        return;
    for (size_t offset = 0, first = 0; offset < size; offset++) {
        uint8_t *byte = aux_byte(&tracer->aux, offset);
        uint8_t expected = tracer->before[(offset + size - e->sleep_position) % size];

        if (*byte == expected)
            continue;
        if (!e->changed_in_sleep.size) {
            first = offset;
            e->changed_in_sleep.start = virt_to_phys(byte);
            aux_copy(&tracer->aux, offset, e->changed_bytes, sizeof(e->changed_bytes));
        }
        if (offset / tracer->aux.region_size == first / tracer->aux.region_size)
            e->changed_in_sleep.size = offset + 1 - first;
        *byte = expected;
    }
}

void witness_restore(struct cycle *cycle, struct tracer *tracer)
{
    struct evidence *e = &tracer->evidence;
    struct pt_registers now = registers_freeze();
    uint64_t position;

    pass_over_wake(cycle, e);
    if (e->stage == STAGE_SLEEPING) {
        INJECT(INJECT_FLIP_BUFFER, *aux_byte(&tracer->aux, 0x40) ^= 1);
        if (!(e->at_sleep.ctl & RTIT_CTL_TRACE_EN))
            undo_changes_in_sleep(tracer);
        e->state_kept = registers_locate(&e->at_wake, &tracer->ring, &position);
        e->stage = STAGE_RESUMING;
        containment_begin(&trace_of(cycle)->containment);
        if (!e->state_kept)
            containment_divert(&trace_of(cycle)->containment);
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
    tracer_run(tracer, SHORT_WORKLOAD_BYTES);
    INJECT(INJECT_LAP, tracer_run(tracer, size));
    e->resumed = registers_freeze();

    bool in_ring = registers_locate(&e->resumed, &tracer->ring, &position);

    e->bytes_resumed = (position + size - e->sleep_position) % size;
    aux_copy(&tracer->aux, e->sleep_position, tracer->after, size);
    e->continuity = continuity_judge(tracer->before, tracer->after, size, e->bytes_resumed);
    e->traced = in_ring && e->continuity.outcome == CONTINUES;
    if (release_if_sound(cycle, tracer, &e->resumed, e->traced && !trace_of(cycle)->stays_off))
        e->stage = STAGE_RUNNING_ON;
}

/* The soak's largest ring has 128 pages. Of a larger one, only the first are looked at. */
enum { SUMMED_PARTS_MAX = 128, SUMMED_PARTS_MIN = 4 };

/* A page, or less in a small ring, where a trace's last few bytes could touch every page. */
static size_t part_size(const struct tracer *tracer)
{
    return aux_size(&tracer->aux) / PAGE_SIZE < SUMMED_PARTS_MIN ? PAGE_SIZE / SUMMED_PARTS_MIN
                                                                 : PAGE_SIZE;
}

static size_t summed_parts(const struct tracer *tracer)
{
    return MIN(aux_size(&tracer->aux) / part_size(tracer), (size_t)SUMMED_PARTS_MAX);
}

static uint64_t part_sum(const struct tracer *tracer, size_t part)
{
    size_t size = part_size(tracer);
    const uint64_t *words = (const void *)aux_byte(&tracer->aux, part * size);
    uint64_t sum = 0;

    for (size_t i = 0; i < size / sizeof(*words); i++)
        sum = sum * 31 + words[i];
    return sum;
}

/* The rest of the wake may have lapped the ring, so the copy from the wake itself will not do. */
static void sum_parts(const struct tracer *tracer, uint64_t sums[SUMMED_PARTS_MAX])
{
    struct pt_registers now = registers_freeze();

    for (size_t part = 0; part < summed_parts(tracer); part++)
        sums[part] = part_sum(tracer, part);
    registers_thaw(&now);
}

/* The workload is random, so a part that reads as it did before a lap was not written in it. */
static void find_unwritten_part(struct tracer *tracer, const uint64_t sums[SUMMED_PARTS_MAX])
{
    struct evidence *e = &tracer->evidence;

    for (size_t part = 0; part < summed_parts(tracer) && !e->left_unwritten; part++) {
        e->left_unwritten = part_sum(tracer, part) == sums[part];
        e->unwritten_offset = part * part_size(tracer);
    }
}

static void set_status_error(void)
{
    struct pt_registers now = registers_freeze();

    msr_write(IA32_RTIT_STATUS, RTIT_STATUS_ERROR);
    registers_thaw(&now);
}

/* As under erratum SKL171: the trace is on, and writes nothing from a region's start on. */
static void fall_silent_once(const struct tracer *tracer)
{
    static size_t struck_modes;

    if (!tracer->ring.topa || struck_modes & BIT(tracer->aux.snapshot))
        return;
    struck_modes |= BIT(tracer->aux.snapshot);

    struct pt_registers now = registers_freeze();

    registers_move_to(&tracer->ring,
                      align_up(tracer->evidence.sleep_position, tracer->aux.region_size));
    now.ctl &= ~RTIT_CTL_OS;
    registers_thaw(&now);
}

void witness_run_on(struct tracer *tracer, unsigned laps)
{
    struct evidence *e = &tracer->evidence;
    size_t size = aux_size(&tracer->aux);
    uint64_t tail = tracer->aux.tail, sums[SUMMED_PARTS_MAX] = {0};

    if (tracer->aux.snapshot)
        sum_parts(tracer, sums);
    INJECT(INJECT_TRACE_ERROR, set_status_error());
    INJECT(INJECT_TRACE_ENDS, registers_freeze());
    INJECT(INJECT_DIE_ONCE, fall_silent_once(tracer));
    for (unsigned turn = 0; turn <= laps * READER_TURNS_PER_LAP; turn++) {
        tracer_run(tracer, size / READER_TURNS_PER_LAP);
        irq_work_flush();
    }
    e->after_laps = registers_freeze(); /* before the driver can clear STATUS */
    registers_thaw(&e->after_laps);
    if (tracer->aux.snapshot)
        find_unwritten_part(tracer, sums);
    else
        e->stalled = tracer->aux.tail - tail <= (laps - 1) * size / 2; /* the reader lags */
    witness_sample(tracer);
}

void witness_fill(struct tracer *tracer)
{
    enum { TURNS_PER_LAP = 4, LAPS = 2 };

    if (tracer->aux.snapshot || tracer->evidence.stalled)
        return;
    tracer->reading = false;
    for (unsigned turn = 0; turn <= LAPS * TURNS_PER_LAP; turn++) {
        struct pt_registers now = registers_freeze();

        registers_silence_pmi(&tracer->ring); /* or the driver would stop the trace itself */
        registers_thaw(&now);
        if (!(now.ctl & RTIT_CTL_TRACE_EN) ||
            now.status & (RTIT_STATUS_STOPPED | RTIT_STATUS_ERROR))
            return;
        tracer_run(tracer, aux_size(&tracer->aux) / TURNS_PER_LAP);
    }
    tracer->evidence.passed_stop = true;
}
