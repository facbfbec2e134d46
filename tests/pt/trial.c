#include "tests/pt/trial.h"

#include "kernel/cpu/x86.h"
#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"
#include "kernel/time/clock.h"

/* A flush may fill up the cache line in which the trace ends. */
enum { ATTEMPTS = 8, CACHE_LINE = 64, FLUSH_SLACK = CACHE_LINE };

/* One trial runs at a time. */
static uint8_t steps[WALK_STEPS_MAX], shown_steps[WALK_STEPS_MAX];
static uint8_t captured[GUARDED_MARKED_MAX];

/* The lowest bits move no trace, and are left to pt.mask-bits. */
struct pointers trial_read_pointers(struct core *c)
{
    uint64_t mask_ptrs = core_read(c, IA32_RTIT_OUTPUT_MASK_PTRS) | RTIT_MASK_RESET;

    return (struct pointers){core_read(c, IA32_RTIT_OUTPUT_BASE), mask_ptrs};
}

bool trial_pointers_hold(struct core *c, struct pointers expected)
{
    struct pointers now = trial_read_pointers(c);

    if (now.base != expected.base || now.mask_ptrs != expected.mask_ptrs)
        core_fail(c, "OUTPUT_BASE and OUTPUT_MASK_PTRS read %#lx and %#lx, not %#lx and %#lx",
                  now.base, now.mask_ptrs, expected.base, expected.mask_ptrs);
    return !c->ended;
}

bool trial_program(struct core *c, struct pointers pointers, uint64_t status)
{
    return core_write(c, IA32_RTIT_OUTPUT_BASE, pointers.base) &&
           core_write(c, IA32_RTIT_OUTPUT_MASK_PTRS, pointers.mask_ptrs) &&
           trial_pointers_hold(c, pointers) && core_write(c, IA32_RTIT_STATUS, status);
}

uint64_t trial_ctl(const struct ring *ring, uint64_t ctl)
{
    return (ctl ? ctl : TRACE_KERNEL) | RTIT_CTL_TRACE_EN | (ring->topa ? RTIT_CTL_TOPA : 0);
}

static bool is_shown(const struct trial *trial, size_t step)
{
    bool in_middle = step >= trial->steps / 3 && step < trial->steps / 3 * 2;

    if (trial->hidden_waypoints & BIT(steps[step]))
        return false;
    return trial->shows == SHOWS_ALL ||
           trial->shows == (in_middle ? SHOWS_MIDDLE_THIRD : SHOWS_OUTER_THIRDS);
}

static struct trace_path choose_steps(struct core *c, const struct trial *trial)
{
    struct trace_path path = {waypoint(0), WAYPOINT_SPACING, shown_steps, 0};
    bool stopped = false;

    for (size_t i = 0; i < trial->steps; i++) {
        steps[i] = i < TRACE_WAYPOINTS ? i : random_below(&c->test->random, TRACE_WAYPOINTS);
        stopped |= (trial->stop_waypoints & BIT(steps[i])) != 0;
        if (!stopped && is_shown(trial, i))
            shown_steps[path.count++] = steps[i];
    }
    return path;
}

bool trial_call(struct core *c, const struct trial *trial)
{
    uint64_t ctl = trial_ctl(trial->ring, trial->ctl);

    c->capture = (struct capture){.bytes = captured,
                                  .path = choose_steps(c, trial),
                                  .first_ip = (uintptr_t)traced_first,
                                  .why = &c->why};
    c->seen = (struct pmi_record){0};

    bool were_enabled = irq_save();

    c->capture.tsc_before = read_tsc();

    fault_t fault = call_traced(steps, trial->steps, trial->argument, trial->body, ctl);

    c->capture.tsc_after = read_tsc();
    irq_restore(were_enabled);
    if (fault != NO_FAULT)
        core_fail(c, "starting or ending a trace with CTL=%#lx faults", ctl);
    return !c->ended;
}

bool trial_check_memory(struct core *c)
{
    struct span damage = guarded_find_damage(&c->memory);

    if (damage.size)
        core_fail(c, "stray write at %#lx-%#lx, outside the bytes that the output MSRs account for",
                  damage.start, damage.start + damage.size - 1);
    return !c->ended;
}

static bool check_status(struct core *c, struct trial *trial)
{
    bool must_stop = trial->stop_at || trial->stop_waypoints;

    trial->status = core_read(c, IA32_RTIT_STATUS);
    if (trial->status & RTIT_STATUS_ERROR)
        return core_fail(c, "STATUS=%#lx has Error, though the output is set up legally",
                         trial->status);
    if (must_stop != !!(trial->status & RTIT_STATUS_STOPPED))
        return core_fail(c, "STATUS=%#lx %s", trial->status,
                         must_stop ? "lacks Stopped: the trace did not stop"
                                   : "has Stopped, for no reason");
    if (c->seen.pmis && !trial->interrupted)
        return core_fail(c, "a ToPA PMI came, though no region with INT had filled");
    return !c->ended;
}

static bool check_position(struct core *c, struct trial *trial)
{
    struct pointers now = trial_read_pointers(c);
    bool in_ring = ring_locate(trial->ring, now, &trial->to);

    /* Editions of the SDM differ on whether a STOP leaves the offset at the size or one below. */
    if (in_ring && trial->stop_at && trial->to == trial->stop_at - 1)
        trial->to++;
    if (in_ring && trial->to > trial->from && trial->to < trial->stop_at)
        return core_excuses(c, ERRATUM_BDM49, "the trace stopped before the region was full");
    if (!in_ring ||
        (trial->stop_at && (trial->to != trial->stop_at || !rtit_offset(now.mask_ptrs))))
        core_fail(c, "OUTPUT_BASE=%#lx and OUTPUT_MASK_PTRS=%#lx point %s", now.base, now.mask_ptrs,
                  in_ring ? "elsewhere than the end of the region with STOP"
                          : "outside the buffer");
    return !c->ended;
}

static bool take_bytes(struct core *c, const struct trial *trial)
{
    const struct ring *ring = trial->ring;
    uint64_t size = trial->laps      ? ring->size
                    : trial->stop_at ? trial->to - trial->from
                                     : (trial->to + ring->size - trial->from) % ring->size;

    if (size > sizeof(captured))
        return core_fail(c, "the output MSRs moved by %lu bytes in %zu steps", size, trial->steps);
    ring_take(ring, trial->laps ? trial->to : trial->from, size, captured);
    ring_take(ring, trial->to, trial->stop_at ? trial->stop_at - trial->to : FLUSH_SLACK, NULL);
    c->capture.size = size;
    c->capture.mid_stream = trial->laps;
    c->capture.cut_short = trial->stop_at;
    return trial_check_memory(c);
}

static bool attempt(struct core *c, struct trial *trial)
{
    if (!trial_program(c, ring_pointers(trial->ring, trial->from), 0) || !trial_call(c, trial))
        return false;
    /* A PMI may arrive after TraceEn was cleared. */
    if (trial->interrupted)
        (void)poll_until(c->seen.nmis, 100 * MILLISECOND);
    return check_status(c, trial) && check_position(c, trial) && take_bytes(c, trial);
}

bool trial_capture(struct core *c, struct trial *trial)
{
    static struct ring own_ring;

    if (!trial->ring && !ring_any(c, &own_ring, ROOMY_RING))
        return false;
    trial->ring = trial->ring ? trial->ring : &own_ring;
    trial->body = trial->body ? trial->body : walk;
    trial->steps = trial->steps ? trial->steps : SHORT_WALK;
    for (int left = ATTEMPTS; attempt(c, trial);) {
        bool stray_nmi = c->seen.nmis && !trial->interrupted;

        /* A long walk is judged between its overflows: another attempt would do no better. */
        if (!stray_nmi && (trial->steps > SHORT_WALK || !capture_overflowed(&c->capture)))
            return true;
        if (!--left)
            return core_error(c, stray_nmi ? "an NMI from elsewhere spoilt every attempt"
                                           : "the trace overflowed at every attempt");
    }
    return false;
}

bool trial_stream(struct core *c, struct trial *trial)
{
    return trial_capture(c, trial) && core_judged(c, judge_stream(&c->capture));
}

enum verdict trial_judge(struct core *c, const struct trial *trial)
{
    enum verdict verdict = judge_stream(&c->capture);

    if (verdict != VERDICT_PASS)
        return verdict;
    if (!trial->every_branch)
        return judge_path(&c->capture);
    return judge_branches(&c->capture, (uintptr_t)walk_return, !(trial->ctl & RTIT_CTL_DIS_RETC));
}

/* An erratum that strikes rarely explains a bad trace only if the next one is good. */
bool trial_walk(struct core *c, struct trial *trial)
{
    if (!trial_capture(c, trial))
        return false;

    bool has_cyc = trial->ctl & RTIT_CTL_CYC_EN;
    bool changed_entry =
        trial->ring->topa && (trial->laps || trial->to < trial->from || trial->ring->count > 1);
    enum erratum rare = has_cyc ? ERRATUM_SKL181 : ERRATUM_SKL171;
    enum verdict verdict = trial_judge(c, trial);

    if (verdict != VERDICT_FAIL || !(has_cyc || changed_entry) || !cpu_may_have(rare))
        return core_judged(c, verdict);
    return core_judged(c, VERDICT_PASS) && trial_capture(c, trial) &&
           core_judged(c, trial_judge(c, trial)) && core_tolerates(c, rare);
}

bool trial_go_round(struct core *c, const struct ring *ring)
{
    struct trial trial = {
        .ring = ring,
        .to = align_down(random_below(&c->test->random, ring->size), CACHE_LINE),
        .steps = MIN(ring->size / PAGE_SIZE * SHORT_WALK, WALK_STEPS_MAX),
    };

    for (uint64_t written = 0; written <= ring->size; written += c->capture.size) {
        trial.from = trial.to % ring->size;
        core_doing(c, "from position %#lx of %#lx", trial.from, ring->size);
        if (!trial_walk(c, &trial))
            return false;
    }
    return true;
}

phys_t trial_second_cr3(struct core *c)
{
    phys_t table = guarded_alloc(&c->memory, PAGE_SIZE, true);

    if (!table)
        return core_error(c, "out of memory");
    memcpy(phys_to_virt(table), phys_to_virt(align_down(read_cr3(), PAGE_SIZE)), PAGE_SIZE);
    return table;
}

void trial_export(struct core *c, const struct trace_filter *filters, size_t filter_count)
{
    const struct capture *capture = &c->capture;
    struct trace_export trace = {
        .cpu = c->index,
        .bytes = capture->bytes,
        .size = capture->size,
        .mid_stream = capture->mid_stream,
        .cut_short = capture->cut_short,
        .filter_count = filter_count,
        .path = capture->path,
    };

    if (!c->exports)
        return;
    /* Of a lapped ring's path, only as much as its bytes can hold. */
    if (capture->mid_stream) {
        size_t start = capture_reader(capture).at;

        trace.bytes += start;
        trace.size -= start;
        trace.path.count = MIN(trace.path.count, trace.size / LEAST_BYTES_A_STEP + 1);
        trace.path.steps += capture->path.count - trace.path.count;
    }
    for (size_t i = 0; i < filter_count; i++)
        trace.filters[i] = filters[i];
    if (!capture->mid_stream && !capture->cut_short && !capture_overflowed(capture))
        trace.least_instructions = capture->path.count;
    trace_export(c->test, &trace);
}
