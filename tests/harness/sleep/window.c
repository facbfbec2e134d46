/* The `window:` line: when a cycle ran, where its subject could write, and where else it did. */
#include "kernel/lib/cpu_list.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "tests/harness/sleep/cycle.h"

enum { MOST_LINES_A_CYCLE = 8 };

/* A list of spans, in which a run of equal and evenly spaced ones may be START+SIZE*COUNT/STRIDE.
 */
struct span_list {
    struct text text;
    bool joins_runs;
    struct span first; /* of the run that is not yet in the text */
    uint64_t count, stride;
};

static const char *end_run_of(struct span_list *list)
{
    if (list->count)
        text_add(&list->text, "%s%#lx+%#lx", list->text.length ? "," : "", list->first.start,
                 list->first.size);
    if (list->count > 1)
        text_add(&list->text, "*%lu/%#lx", list->count, list->stride);
    list->count = 0;
    return list->text.length ? list->text.data : "none";
}

static void add_span(struct span_list *list, struct span span)
{
    if (list->count == 1)
        list->stride = span.start - list->first.start;
    if (!list->joins_runs || span.size != list->first.size || span.start <= list->first.start ||
        span.start != list->first.start + list->count * list->stride)
        end_run_of(list);
    if (!list->count++)
        list->first = span;
}

static struct subject_output output_of(const struct cycle *cycle, unsigned index)
{
    return cycle->subject->steps->output(cycle, index);
}

/* One line for `count` of the subject's outputs, from `first` on. */
static void log_outputs(const struct cycle *cycle, unsigned first, unsigned count)
{
    const struct cycle_record *record = &cycle->record;
    const struct damage_list *stray = &record->awake.stray;
    struct span_list buffers = {TEXT(LOG_LINE_MAX),
                                .joins_runs = count > 1 || options.timings == TIMINGS_SUMMARY};
    struct span_list strays = {.text = TEXT(LOG_LINE_MAX)};
    struct text words = TEXT(LOG_LINE_MAX);
    struct cpu_set cpus = {0};
    bool went_on = count > 0, more_strays = stray->unlisted_pages;

    for (unsigned index = first; index < first + count; index++) {
        struct subject_output output = output_of(cycle, index);

        cpu_set_add(&cpus, output.cpu);
        went_on = went_on && output.went_on;
        for (size_t i = 0; i < output.region_count; i++)
            add_span(&buffers, output.regions[i]);
    }
    for_each_change (change, stray)
        if (strays.text.length < LOG_LINE_MAX / 3)
            add_span(&strays, change->span);
        else
            more_strays = true;
    /* Memory does not show which CPU wrote a stray byte, so then none is named. */
    if (cycle->subject->writers > 1 && !stray->count) {
        text_add(&words, count > 1 ? " cpus=" : " cpu=");
        cpu_set_format(&cpus, &words);
    }
    text_add(&words, " wake=%u%s", record->end.sleeps, cycle_slept(cycle) ? "" : " slept=0");
    if (cycle->state->loses_memory)
        text_add(&words, " state=%s", cycle->state->name);
    if (record->end.resets)
        text_add(&words, " resets=%u from_resets=%u", record->end.resets, record->start.resets);
    if (cycle->scenario->control_without && count)
        text_add(&words, " control=1");
    log_note("window: test=%s%s from=%#lx to=%#lx traced=%d stray=%s%s buffer=%s",
             cycle->t->definition->name, words.data, record->start.tsc, record->end.tsc, went_on,
             end_run_of(&strays), more_strays ? ",more" : "", end_run_of(&buffers));
}

/* One line can speak for several CPUs only if it says the same of each. */
static bool outputs_are_alike(const struct cycle *cycle)
{
    for (unsigned index = 1; index < cycle->subject->writers; index++)
        if (output_of(cycle, index).region_count != output_of(cycle, 0).region_count ||
            output_of(cycle, index).went_on != output_of(cycle, 0).went_on)
            return false;
    return true;
}

void cycle_log_window(const struct cycle *cycle)
{
    unsigned writers = cycle->subject->writers;
    bool must_be_short = writers > MOST_LINES_A_CYCLE || options.timings == TIMINGS_SUMMARY;

    if (!writers || cycle->record.awake.stray.count || (must_be_short && outputs_are_alike(cycle)))
        return log_outputs(cycle, 0, writers);
    for (unsigned index = 0; index < writers; index++)
        log_outputs(cycle, index, 1);
}
