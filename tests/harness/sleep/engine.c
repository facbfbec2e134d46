/* The course of a whole test: set-up, the cycles and their judgement, and teardown. */
#include "kernel/mm/page.h"
#include "kernel/options/options.h"
#include "kernel/record/recorder.h"
#include "tests/harness/sleep/cycle.h"
#include "tests/harness/sleep/timing.h"

static struct subject no_subject = {&(const struct subject_steps){0}, .name = "off"};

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

static void judge(struct cycle *cycle)
{
    struct text where = TEXT(TEST_TEXT_MAX);

    cycle_log_record(cycle);
    SUBJECT_STEP(cycle, judge);
    HOOK(cycle->scenario, judge, cycle);
    text_add_damage(&where, &cycle->record.awake.unexplained);
    if (where.length)
        test_error(cycle->t, "memory changed at %s, cause unknown", where.data);
    cycle_log_damage(cycle);
}

static void run_control(struct cycle *cycle)
{
    uint64_t removed = options.without;

    options.without |= cycle->scenario->control_without;
    cycle_run(cycle);
    options.without = removed;
    judge(cycle);
}

static void run_and_judge(struct cycle *cycle)
{
    cycle_run(cycle);
    judge(cycle);
    timing_log(cycle);
    HOOK(cycle->state, after_cycle, cycle);
    if (cycle->sends_evidence && test_ok(cycle->t))
        SUBJECT_STEP(cycle, send_evidence);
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
         cycle->number++) {
        test_context(t, "cycle %lu", cycle->number);
        record_cycle(cycle->number);
        cycle->sends_evidence = cycle->number == first || cycle->number == cycle->last;
        HOOK(scenario, before_cycle, cycle);
        if (t->verdict < VERDICT_ERROR)
            run_and_judge(cycle);
        HOOK(scenario, after_cycle, cycle);
    }
}

static void run_watched(struct cycle *cycle, struct subject *subject)
{
    if (set_up(cycle, subject)) {
        if (cycle->scenario->control_without)
            run_control(cycle);
        else
            run_cycles(cycle);
        watch_log_coverage(cycle->watch);
        test_pass(cycle->t);
    }
    SUBJECT_STEP(cycle, close);
    watch_destroy(cycle->watch);
}

void sleep_test(struct test *t, const struct sleep_state *state, struct subject *subject,
                const struct scenario *scenario)
{
    static const struct scenario plain;
    struct cycle cycle = {t, state, &no_subject, .scenario = scenario ? scenario : &plain};

    if (state->unavailable && state->unavailable())
        return test_skip(t, "%s", state->unavailable());
    if (state->open && !state->open(t))
        return;
    cycle.context = cycle.scenario->context;
    cycle.watch = watch_create();
    if (cycle.watch)
        run_watched(&cycle, subject);
    else
        cannot_watch(t);
    if (state->close)
        state->close();
}
