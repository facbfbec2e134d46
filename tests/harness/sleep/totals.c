#include "tests/harness/sleep/totals.h"

#include "kernel/lib/slice.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"
#include "tests/harness/sleep/cycle.h"

static struct sleep_totals totals;

void totals_add_state(const struct sleep_state *state)
{
    struct text states = {totals.states, sizeof(totals.states), strlen(totals.states)};
    struct slice list = slice_of(totals.states), name;

    while (slice_split(&list, ',', &name))
        if (slice_equals(name, slice_of(state->name)))
            return;
    text_add(&states, "%s%s", states.length ? "," : "", state->name);
}

void totals_add_cycle(const struct cycle *cycle)
{
    totals.traced_cpus = MAX(totals.traced_cpus, cycle->subject->writers);
    totals.latest_bytes = watch_bytes_now(cycle->watch);
    if (!totals.watched_bytes || totals.latest_bytes < totals.watched_bytes)
        totals.watched_bytes = totals.latest_bytes;
    totals.covered_bytes = MAX(totals.covered_bytes, watch_bytes_so_far(cycle->watch));
}

const struct sleep_totals *sleep_totals(void)
{
    totals.sleeps = sleep_count();
    totals.ram_bytes = 0;
    for_each_memory_range (range, physical_memory())
        if (range->type != MEMORY_RESERVED && range->type != MEMORY_HOLE)
            totals.ram_bytes += range->end - range->start;
    return &totals;
}
