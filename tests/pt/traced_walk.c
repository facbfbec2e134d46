#include "tests/pt/traced_walk.h"

#include "kernel/cpu/x86.h"
#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"
#include "kernel/time/clock.h"
#include "tests/pt/explain.h"

/* A flush may fill up the cache line in which the trace ends. */
enum { ATTEMPTS = 8, CACHE_LINE = 64, FLUSH_SLACK = CACHE_LINE, LONGEST_INSTRUCTION = 15 };

/* One walk is traced at a time. */
static uint8_t steps[WALK_STEPS_MAX], shown_steps[WALK_STEPS_MAX];
static uint8_t captured[GUARDED_MARKED_MAX];

/* Bits 6:0 of the mask do not affect where the trace goes, so only pt.mask-bits judges them. */
struct pointers read_pointers(struct check *c)
{
    uint64_t mask_ptrs = read_msr(c, IA32_RTIT_OUTPUT_MASK_PTRS) | RTIT_MASK_RESET;

    return (struct pointers){read_msr(c, IA32_RTIT_OUTPUT_BASE), mask_ptrs};
}

bool expect_pointers(struct check *c, struct pointers expected)
{
    struct pointers now = read_pointers(c);

    return expect_register(c, IA32_RTIT_OUTPUT_BASE, now.base, expected.base) &&
           expect_register(c, IA32_RTIT_OUTPUT_MASK_PTRS, now.mask_ptrs, expected.mask_ptrs);
}

bool program_output(struct check *c, struct pointers pointers, uint64_t status)
{
    return expect_write(c, IA32_RTIT_OUTPUT_BASE, pointers.base) &&
           expect_write(c, IA32_RTIT_OUTPUT_MASK_PTRS, pointers.mask_ptrs) &&
           expect_pointers(c, pointers) && expect_write(c, IA32_RTIT_STATUS, status);
}

uint64_t output_ctl(const struct output *output, uint64_t ctl)
{
    return (ctl ? ctl : TRACE_KERNEL) | RTIT_CTL_TRACE_EN | (output->topa ? RTIT_CTL_TOPA : 0);
}

static bool is_shown(const struct traced_walk *traced, size_t step)
{
    bool in_middle = step >= traced->steps / 3 && step < traced->steps / 3 * 2;

    if (traced->hidden_waypoints & BIT(steps[step]))
        return false;
    return traced->shows == SHOWS_ALL ||
           traced->shows == (in_middle ? SHOWS_MIDDLE_THIRD : SHOWS_OUTER_THIRDS);
}

static struct trace_path choose_steps(struct check *c, const struct traced_walk *traced)
{
    struct trace_path path = {waypoint(0), WAYPOINT_SPACING, shown_steps, 0};
    bool stopped = false;

    for (size_t i = 0; i < traced->steps; i++) {
        steps[i] = i < TRACE_WAYPOINTS ? i : random_below(&c->test.random, TRACE_WAYPOINTS);
        stopped |= (traced->stop_waypoints & BIT(steps[i])) != 0;
        if (!stopped && is_shown(traced, i))
            shown_steps[path.count++] = steps[i];
    }
    return path;
}

bool call_walk(struct check *c, const struct traced_walk *traced)
{
    uint64_t ctl = output_ctl(traced->output, traced->ctl);

    c->capture = (struct capture){.bytes = captured,
                                  .path = choose_steps(c, traced),
                                  .first_ip = (uintptr_t)traced_first,
                                  .fup_lead = cpu_may_have(ERRATUM_NLIP) ? LONGEST_INSTRUCTION : 0,
                                  .why = &c->why};
    c->seen = (struct nmi_counts){0};
    if (!output_locate(traced->output, read_pointers(c), &c->capture_start))
        c->capture_start = 0;

    bool were_enabled = irq_save();

    c->capture.tsc_before = read_tsc();

    fault_t fault = call_traced(steps, traced->steps, traced->argument, traced->body, ctl);

    c->capture.tsc_after = read_tsc();
    irq_restore(were_enabled);
    if (fault != NO_FAULT)
        check_fail(c, "starting or ending a trace with %s faults",
                   REGISTER_TEXT(IA32_RTIT_CTL, ctl));
    return check_ok(c);
}

bool expect_no_stray_write(struct check *c)
{
    struct text place = TEXT(TEST_TEXT_MAX);

    if (!check_ok(c))
        return false;
    c->stray = guarded_find_damage(&c->memory);
    if (!c->stray.size)
        return true;
    text_add_place(&place, &c->output, c->stray.start);
    return check_fail(c, "stray write at %#lx-%#lx, %s", c->stray.start,
                      c->stray.start + c->stray.size - 1, place.data);
}

static bool check_status(struct check *c, struct traced_walk *traced)
{
    bool must_stop = traced->stop_at || traced->stop_waypoints;

    traced->status = read_msr(c, IA32_RTIT_STATUS);

    const char *status = REGISTER_TEXT(IA32_RTIT_STATUS, traced->status);

    if (traced->status & RTIT_STATUS_ERROR)
        return check_fail(c, "%s, though the output is set up legally", status);
    if (must_stop != !!(traced->status & RTIT_STATUS_STOPPED))
        return check_fail(c, "%s %s", status,
                          must_stop ? "lacks Stopped: the trace did not stop"
                                    : "has Stopped, for no reason");
    if (c->seen.pmis && !traced->interrupted)
        return check_fail(c, "a ToPA PMI came, though no region with INT had filled");
    return check_ok(c);
}

static bool check_position(struct check *c, struct traced_walk *traced)
{
    struct pointers now = read_pointers(c);
    bool inside = output_locate(traced->output, now, &traced->to);

    /* Editions of the SDM differ on whether a STOP leaves the offset at the size or just below. */
    if (inside && traced->stop_at && traced->to == traced->stop_at - c->traits.offset_step &&
        !cpu_may_have(ERRATUM_BDM49))
        traced->to = traced->stop_at;
    if (inside && traced->to > traced->from && traced->to < traced->stop_at)
        return check_fail_unless(c, ERRATUM_BDM49, "the trace stopped before the region was full");
    if (!inside ||
        (traced->stop_at && (traced->to != traced->stop_at || !rtit_offset(now.mask_ptrs))))
        check_fail(c, "OUTPUT_BASE=%#lx and %s point %s", now.base,
                   REGISTER_TEXT(IA32_RTIT_OUTPUT_MASK_PTRS, now.mask_ptrs),
                   inside ? "elsewhere than the end of the region with STOP"
                          : "outside the buffer");
    return check_ok(c);
}

static bool take_bytes(struct check *c, const struct traced_walk *traced)
{
    const struct output *output = traced->output;
    uint64_t size = traced->laps      ? output->size
                    : traced->stop_at ? traced->to - traced->from
                                      : (traced->to + output->size - traced->from) % output->size;

    if (size > sizeof(captured))
        return check_fail(c, "the output MSRs moved by %lu bytes in %zu steps", size,
                          traced->steps);
    c->capture_start = traced->laps ? traced->to : traced->from;
    output_copy(output, c->capture_start, size, captured);
    output_mark(output, c->capture_start, size);
    output_mark(output, traced->to, traced->stop_at ? traced->stop_at - traced->to : FLUSH_SLACK);
    c->capture.size = size;
    c->capture.mid_stream = traced->laps;
    c->capture.cut_short = traced->stop_at;
    return expect_no_stray_write(c);
}

static bool attempt(struct check *c, struct traced_walk *traced)
{
    if (!program_output(c, output_pointers(traced->output, traced->from), 0) ||
        !call_walk(c, traced))
        return false;
    /* A PMI may arrive after TraceEn was cleared. */
    if (traced->interrupted)
        (void)poll_until(c->seen.nmis, 100 * MILLISECOND);
    return check_status(c, traced) && check_position(c, traced) && take_bytes(c, traced);
}

bool capture_walk(struct check *c, struct traced_walk *traced)
{
    static struct output own_output;

    if (!traced->output && !output_any(c, &own_output, ROOMY_OUTPUT))
        return false;
    traced->output = traced->output ? traced->output : &own_output;
    traced->body = traced->body ? traced->body : walk;
    traced->steps = traced->steps ? traced->steps : SHORT_WALK;
    for (int left = ATTEMPTS; attempt(c, traced);) {
        bool stray_nmi = c->seen.nmis && !traced->interrupted;

        /* A long walk would overflow again, so it is judged between its overflows. */
        if (!stray_nmi && (traced->steps > SHORT_WALK || !capture_overflowed(&c->capture)))
            return true;
        if (!--left)
            return check_error(c, stray_nmi ? "an NMI from elsewhere spoilt every attempt"
                                            : "the trace overflowed at every attempt");
    }
    return false;
}

bool expect_stream(struct check *c, struct traced_walk *traced)
{
    return capture_walk(c, traced) && check_judged(c, judge_stream(&c->capture));
}

enum verdict judge_walk(struct check *c, const struct traced_walk *traced)
{
    enum verdict verdict = judge_stream(&c->capture);

    if (verdict != VERDICT_PASS)
        return verdict;
    if (!traced->every_branch)
        return judge_path(&c->capture);
    return judge_branches(&c->capture, (uintptr_t)walk_return, !(traced->ctl & RTIT_CTL_DIS_RETC));
}

/* An erratum that strikes rarely explains a bad trace only if the next one is good. */
bool expect_walk(struct check *c, struct traced_walk *traced)
{
    if (!capture_walk(c, traced))
        return false;

    bool has_cyc = traced->ctl & RTIT_CTL_CYC_EN;
    bool changed_entry = traced->output->topa &&
                         (traced->laps || traced->to < traced->from || traced->output->count > 1);
    enum erratum rare = has_cyc ? ERRATUM_SKL181 : ERRATUM_SKL171;
    enum verdict verdict = judge_walk(c, traced);

    if (verdict != VERDICT_FAIL || !(has_cyc || changed_entry) || !cpu_may_have(rare))
        return check_judged(c, verdict);
    return check_judged(c, VERDICT_PASS) && capture_walk(c, traced) &&
           check_judged(c, judge_walk(c, traced)) && erratum_tolerate(&c->test, rare);
}

bool expect_one_lap(struct check *c, const struct output *output)
{
    struct traced_walk traced = {
        .output = output,
        .to = align_down(random_below(&c->test.random, output->size), CACHE_LINE),
        .steps = MIN(output->size / PAGE_SIZE * SHORT_WALK, WALK_STEPS_MAX),
    };

    for (uint64_t written = 0; written <= output->size; written += c->capture.size) {
        traced.from = traced.to % output->size;
        check_case(c, "from position %#lx of %#lx", traced.from, output->size);
        if (!expect_walk(c, &traced))
            return false;
    }
    return true;
}

phys_t second_cr3(struct check *c)
{
    phys_t table = check_alloc(c, PAGE_SIZE, true);

    if (table)
        memcpy(phys_to_virt(table), phys_to_virt(align_down(read_cr3(), PAGE_SIZE)), PAGE_SIZE);
    return table;
}

void export_capture(struct check *c, const struct trace_filter *filters, size_t filter_count)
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

    if (!c->is_sample)
        return;
    /* After several laps, the host gets only as many steps as the remaining bytes can hold. */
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
    trace_export(&c->test, &trace);
}
