#include "tests/harness/scope.h"

#include "drivers/acpi/s4.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/record/record.h"
#include "tests/harness/needs.h"
#include "tests/harness/sleep/totals.h"

enum { LIST_MAX = 256 };

/* The same list twice: as words for the host, and as phrases for people. */
struct untested {
    struct text words, phrases;
};

static void add_if(bool wanted, struct untested *list, const char *word, const char *phrase)
{
    if (!wanted)
        return;
    text_add(&list->words, "%s%s", list->words.length ? "," : "", word);
    text_add(&list->phrases, "%s%s", list->phrases.length ? ", " : "", phrase);
}

static bool slept_in(const char *state)
{
    struct slice states = slice_of(sleep_totals()->states), one;

    while (slice_split(&states, ',', &one))
        if (slice_equals(one, slice_of(state)))
            return true;
    return false;
}

/* Whether a test of that suite, given with its dot, has judged anything. */
static bool suite_ran(const struct plan *plan, const char *suite)
{
    for (const struct planned_test *test = plan->tests; test < plan->tests + plan->count; test++)
        if (test->verdict != VERDICT_SKIP &&
            line_starts_with(slice_of(test->definition->name), suite))
            return true;
    return false;
}

static void list_untested(const struct plan *plan, struct untested *list)
{
    const struct sleep_totals *totals = sleep_totals();
    bool traced = false;

    for (size_t i = 0; i < plan->count; i++)
        traced |= plan->tests[i].traced_across_sleep;
    add_if(!traced, list, "pt-across-sleep", "PT across a sleep");
    add_if(!slept_in("S3"), list, "S3", "S3");
    add_if(!slept_in("S4"), list, "S4", "S4");
    add_if(!slept_in("deep-idle"), list, "deep-idle", "deep idle");
    add_if(traced && totals->traced_cpus < cpu_online_count(), list, "other-cpus", "other CPUs");
    add_if(!suite_ran(plan, "pt."), list, "pt-suite", "the pt suite");
    add_if(!suite_ran(plan, "firmware."), list, "firmware-suite", "the firmware suite");
    add_if(*options.skip || plan_count_verdicts(plan, VERDICT_SKIP), list, "skipped-tests",
           "skipped tests");
}

/* Options, apart by |, that would give this machine a verdict. */
static void add_alternatives(struct text *text)
{
    bool has_pt = !unmet_need(NEED_PT), can_sleep = !unmet_need(NEED_SLEEP);

    if (!can_sleep && options.state == STATE_S3 && !acpi_s4_unavailable())
        text_add(text, "state=s4|");
    if (has_pt)
        text_add(text, "tests=pt.*|tests=suspend.idle,suspend.soft-reset,suspend.hibernate|");
    if (can_sleep)
        text_add(text, "tests=firmware.*|");
    text_add(text, "tests=sched.*");
}

static void log_covered(const struct sleep_totals *totals, const char *untested)
{
    struct text line = TEXT(LOG_LINE_MAX);
    unsigned cpus = cpu_online_count();

    if (*totals->states)
        text_add(&line, "%s, %lu sleep%s", totals->states, totals->sleeps,
                 totals->sleeps == 1 ? "" : "s");
    else
        text_add(&line, "no sleep");
    text_add(&line, ", %u CPU%s", cpus, cpus == 1 ? "" : "s");
    if (*totals->states)
        text_add(&line, " (%u traced), %lu of %lu MiB of RAM watched", totals->traced_cpus,
                 (totals->watched_bytes + MIB / 2) / MIB, (totals->ram_bytes + MIB / 2) / MIB);
    log_note("covered: %s%s%s", line.data, *untested ? "; not tested: " : "", untested);
}

void log_scope(const struct plan *plan)
{
    const struct sleep_totals *totals = sleep_totals();
    struct untested untested = {TEXT(LIST_MAX), TEXT(LIST_MAX)};
    struct text instead = TEXT(LIST_MAX);

    list_untested(plan, &untested);
    if (plan_exit_status(plan) == STATUS_SKIP) {
        text_add(&instead, " instead=\"");
        add_alternatives(&instead);
        text_add(&instead, "\"");
    }
    log_note("scope: state=%s sleeps=%lu cpus=%u traced_cpus=%u watched=%lu covered=%lu ram=%lu "
             "untested=%s%s",
             *totals->states ? totals->states : "none", totals->sleeps, cpu_online_count(),
             totals->traced_cpus, totals->watched_bytes, totals->covered_bytes, totals->ram_bytes,
             untested.words.length ? untested.words.data : "none", instead.data);
    log_covered(totals, untested.phrases.data);
    for (unsigned rank = 0; finding_worst(rank); rank++)
        log_note("worst: %s", finding_worst(rank));
}
