/* Who changed memory in a cycle: firmware, the machine by itself, the subject, or nobody knows. */
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/page.h"
#include "tests/harness/sleep/cycle.h"

enum { MOST_DUMPS = 8 };

/* With `pages`, only that many of the span's pages changed. */
static void report(bool asleep, struct span span, const uint8_t *bytes, uint64_t pages,
                   const char *where)
{
    struct finding finding = {
        FINDING_MEMORY,
        asleep ? "asleep" : "awake",
        .amount = pages,
        .memory = {span.start, span.size,
                   memory_type_word(memory_map_type_at(physical_memory(), span.start)), bytes},
    };

    finding_report(&finding, "%s %#lx-%#lx (%s)",
                   asleep ? "firmware changed memory during the sleep:"
                          : "memory changed while awake with PT off, at",
                   span.start, span.start + span.size - 1, where);
}

void report_changed_memory(bool asleep, struct span span, const uint8_t *bytes, const char *where)
{
    report(asleep, span, bytes, 0, where);
}

static void report_change(bool asleep, const struct change *change)
{
    bool has_bytes = change->kept >= MIN(change->span.size, (uint64_t)FINDING_BYTES_MAX);

    report_changed_memory(asleep, change->span, has_bytes ? change->after : NULL,
                          zone_name(change->zone));
}

static void report_firmware(const struct cycle *cycle)
{
    const struct damage_list *list = &cycle->record.asleep.unexplained;

    for_each_change (change, list)
        report_change(true, change);
    if (list->unlisted_pages)
        report(true, list->unlisted, NULL, list->unlisted_pages, "further pages in that range");
}

/* With no subject running, whatever changed is the machine's own doing. */
static void exclude_changes(struct cycle *cycle)
{
    struct damage_list *list = &cycle->record.awake.unexplained;

    for_each_change (change, list)
        if (damage_exclude(change))
            report_change(false, change);
    damage_drop_excluded(list);
}

static bool is_in_doubt(const struct cycle *cycle)
{
    return cycle->record.awake.doubtful.count || cycle->record.awake.unexplained.count;
}

/* The same sleep and the same memory, with the subject off. NULL if that cannot be done. */
static struct cycle *repeat_without_subject(const struct cycle *cycle)
{
    struct cycle *off = cycle->effect == STATE_ENDS_SUBJECT ? NULL : heap_alloc(sizeof(*off));
    struct text where = TEXT(TEST_TEXT_MAX);

    if (!off)
        return NULL;
    text_add_damage(&where, cycle->record.awake.doubtful.count ? &cycle->record.awake.doubtful
                                                               : &cycle->record.awake.unexplained);
    log_note("memory changed at %s; a cycle with PT off will show if it does so by itself",
             where.data);
    off->t = cycle->t;
    /* A state that firmware has no part in may not bear being entered twice. */
    off->state = cycle_slept(cycle) ? cycle->state : &state_idle;
    off->subject = &no_subject;
    off->scenario = &no_scenario;
    off->watch = cycle->watch;
    cycle_run(off);
    exclude_changes(off);
    return off;
}

void cycle_explain_changes(struct cycle *cycle)
{
    struct damage *awake = &cycle->record.awake;
    struct cycle *off = NULL;

    report_firmware(cycle);
    if (cycle->subject == &no_subject)
        exclude_changes(cycle);
    else if (is_in_doubt(cycle))
        off = repeat_without_subject(cycle);
    damage_drop_excluded(&awake->doubtful);
    damage_drop_excluded(&awake->unexplained);
    damage_move(&awake->stray, &awake->doubtful);
    cycle_log_window(cycle);
    if (off) {
        report_firmware(off);
        cycle_log_window(off);
        damage_move(&awake->unexplained, &off->record.awake.unexplained);
        heap_free(off);
    }
}

static void log_bytes(const struct damage_list *list)
{
    for (size_t i = 0; i < MIN(list->count, (size_t)MOST_DUMPS); i++) {
        const struct change *change = &list->changes[i];
        size_t size = MIN(change->span.size, change->kept);

        log_note("%s before:", zone_name(change->zone));
        log_hex_dump(change->span.start, change->before, size);
        log_note("%s afterwards:", zone_name(change->zone));
        log_hex_dump(change->span.start, change->after, size);
    }
}

void cycle_judge_changes(const struct cycle *cycle)
{
    struct text where = TEXT(TEST_TEXT_MAX);

    log_bytes(&cycle->record.awake.stray);
    log_bytes(&cycle->record.awake.unexplained);
    text_add_damage(&where, &cycle->record.awake.unexplained);
    if (where.length && cycle->subject == &no_subject)
        test_error(cycle->t, "memory that cannot be excluded changed with PT off, at %s",
                   where.data);
    else if (where.length)
        test_error(cycle->t, "memory changed at %s, cause unknown", where.data);
}
