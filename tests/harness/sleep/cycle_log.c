/* What the log says of one cycle's memory. */
#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "tests/harness/sleep/cycle.h"

static void add_span(struct text *list, struct span span)
{
    text_add(list, "%s%#lx+%#lx", list->length ? "," : "", span.start, span.size);
}

/* One line for `count` of the subject's CPUs, from `first` on. */
static void log_outputs(const struct cycle *cycle, unsigned first, unsigned count)
{
    const struct cycle_record *record = &cycle->record;
    const struct damage_list *stray = &record->awake.stray;
    struct text buffers = TEXT(LOG_LINE_MAX), strays = TEXT(LOG_LINE_MAX), words = TEXT(96);
    bool went_on = count > 0;

    for (unsigned cpu = first; cpu < first + count; cpu++) {
        struct subject_output output = cycle->subject->steps->output(cycle, cpu);

        went_on = went_on && output.went_on;
        for (size_t i = 0; i < output.region_count; i++)
            add_span(&buffers, output.regions[i]);
    }
    for (size_t i = 0; i < damage_listed(stray); i++)
        add_span(&strays, stray->pages[i].span);
    if (stray->count > DAMAGE_LISTED_MAX)
        text_add(&strays, ",more");
    if (count < cycle->subject->writers)
        text_add(&words, " cpu=%u", first);
    text_add(&words, " wake=%u%s", sleep_count(), cycle_slept(cycle) ? "" : " slept=0");
    if (announced_resets)
        text_add(&words, " resets=%u from_resets=%u", announced_resets, record->resets_before);
    if (cycle->scenario->control_without)
        text_add(&words, " control=1");
    log_note("window: test=%s%s from=%#lx to=%#lx traced=%d stray=%s buffer=%s",
             cycle->t->definition->name, words.data, record->start_tsc, read_tsc(), went_on,
             strays.length ? strays.data : "none", buffers.length ? buffers.data : "none");
}

void cycle_log_record(const struct cycle *cycle)
{
    unsigned writers = cycle->subject->writers;
    struct text changes = TEXT(TEST_TEXT_MAX);

    text_add_damage(&changes, &cycle->record.asleep.unexplained);
    if (changes.length)
        log_finding("firmware changed memory during the sleep: %s", changes.data);

    /* Memory does not show which CPU wrote a stray byte, so then all share one line. */
    if (!writers || cycle->record.awake.stray.count)
        return log_outputs(cycle, 0, writers);
    for (unsigned cpu = 0; cpu < writers; cpu++)
        log_outputs(cycle, cpu, 1);
}

/* A subject shows page 0 and the decoy itself. */
static void log_bytes(const struct damage_list *list)
{
    for (size_t i = 0; i < damage_listed(list); i++) {
        struct span span = list->pages[i].span;

        if (BIT(list->pages[i].zone) & CONTAINED_ZONES)
            continue;
        log_note("%lu changed bytes at %#lx:", span.size, span.start);
        log_hex_dump(span.start, list->pages[i].bytes, MIN(span.size, (uint64_t)DAMAGE_BYTES_KEPT));
    }
}

void cycle_log_damage(const struct cycle *cycle)
{
    log_bytes(&cycle->record.awake.stray);
    log_bytes(&cycle->record.awake.unexplained);
}
