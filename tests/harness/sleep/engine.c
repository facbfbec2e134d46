/* The course of a whole test: set-up, the cycles and their judgement, and teardown. */
#include "drivers/firmware/device_audit.h"
#include "kernel/log/finding.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/page.h"
#include "kernel/options/options.h"
#include "kernel/power/shutdown.h"
#include "kernel/record/recorder.h"
#include "tests/harness/sleep/cycle.h"
#include "tests/harness/sleep/totals.h"

struct subject no_subject = {&(const struct subject_steps){0}, .name = "off"};
const struct scenario no_scenario;

static bool cannot_watch(struct test *t)
{
    test_error(t, "memory is too short, or in too many pieces, to watch");
    return false;
}

static bool open_subject(struct cycle *cycle, struct subject *subject)
{
    cycle->subject = subject ? subject : &no_subject;
    return SUBJECT_PASSES(cycle, open) && (watch_complete(cycle->watch) || cannot_watch(cycle->t));
}

bool cycle_change_subject(struct cycle *cycle, struct subject *subject)
{
    SUBJECT_STEP(cycle, close);
    watch_rewind(cycle->watch, cycle->subject_mark);
    return open_subject(cycle, subject);
}

/* The watch may take every free page, so the scenario's spare ones are held back meanwhile. */
static bool set_up(struct cycle *cycle, struct subject *subject)
{
    uint64_t spare_bytes = cycle->scenario->spare_bytes;
    phys_t spare = spare_bytes ? page_alloc(spare_bytes) : 0;
    bool ready = spare_bytes && !spare ? cannot_watch(cycle->t) : open_subject(cycle, subject);

    if (spare)
        page_free(spare, spare_bytes);
    cycle->subject_mark = watch_mark(cycle->watch);
    return ready;
}

static void run_and_judge(struct cycle *cycle)
{
    uint64_t removed = options.without;

    watch_move_on(cycle->watch);
    options.without |= cycle->scenario->control_without;
    cycle_run(cycle);
    options.without = removed;
    cycle_explain_changes(cycle);
    SUBJECT_STEP(cycle, judge);
    HOOK(cycle->scenario, judge, cycle);
    cycle_judge_changes(cycle);
}

static void run_numbered(struct cycle *cycle)
{
    run_and_judge(cycle);
    timing_log(cycle);
    if (cycle->repeat)
        return;
    HOOK(cycle->state, after_cycle, cycle);
    if (cycle->sends_evidence && test_ok(cycle->t))
        SUBJECT_STEP(cycle, send_evidence);
}

/* After every cycle, when the subject is off and nothing is being timed. Interrupts are on. */
static void between_cycles(struct cycle *cycle, uint64_t done)
{
    bool more = cycle->repeat || cycle->number < cycle->last;

    recorder_checkpoint();
    if (more && cycle->t->verdict < VERDICT_ERROR && stop_requested())
        test_error(cycle->t,
                   "the power button ended the test after %lu cycles, of which none failed", done);
}

static void run_cycles(struct cycle *cycle)
{
    const struct scenario *scenario = cycle->scenario;
    uint64_t first = MAX(scenario->first_cycle, UINT64_C(1));
    struct test *t = cycle->t;

    cycle->last = scenario->last_cycle ? scenario->last_cycle : options.cycles;
    if (cycle->state->most_cycles)
        cycle->last = MIN(cycle->last, first - 1 + cycle->state->most_cycles);
    for (cycle->number = first; cycle->number <= cycle->last && t->verdict < VERDICT_ERROR;
         cycle->number += !cycle->repeat) {
        test_context(t, "cycle %lu", cycle->number);
        record_cycle(cycle->number);
        finding_set_cycle(cycle->number);
        cycle->repeat = false;
        cycle->terse = options.timings == TIMINGS_SUMMARY && cycle->number > first;
        cycle->sends_evidence = cycle->number == first || cycle->number == cycle->last;
        device_audit_set_brief(cycle->number != first && cycle->number != cycle->last);
        HOOK(scenario, before_cycle, cycle);
        if (t->verdict < VERDICT_ERROR)
            run_numbered(cycle);
        HOOK(scenario, after_cycle, cycle);
        between_cycles(cycle, cycle->number - first + 1);
    }
    device_audit_set_brief(false);
    finding_set_cycle(0);
    timing_log_totals();
}

static void run_watched(struct cycle *cycle, struct subject *subject)
{
    if (set_up(cycle, subject)) {
        if (!sleep_totals()->latest_bytes)
            finding_log_checked(FINDING_MEMORY,
                                cycle->state->loses_memory ? "awake" : "asleep,awake");
        if (cycle->scenario->control_without) {
            run_and_judge(cycle);
            between_cycles(cycle, 1);
        } else {
            run_cycles(cycle);
        }
        watch_log_coverage(cycle->watch);
        test_pass(cycle->t);
    }
    SUBJECT_STEP(cycle, close);
    watch_destroy(cycle->watch);
}

void sleep_test(struct test *t, const struct sleep_state *state, struct subject *subject,
                const struct scenario *scenario)
{
    if (state->unavailable && state->unavailable())
        return test_skip(t, "%s", state->unavailable());
    if (state->open && !state->open(t))
        return;

    struct cycle *cycle = heap_alloc(sizeof(*cycle));

    if (cycle && (cycle->watch = watch_create())) {
        cycle->t = t;
        cycle->state = state;
        cycle->subject = &no_subject;
        cycle->scenario = scenario ? scenario : &no_scenario;
        cycle->context = cycle->scenario->context;
        run_watched(cycle, subject);
    } else {
        cannot_watch(t);
    }
    heap_free(cycle);
    if (state->close)
        state->close();
}
