#include "tests/sched/counter.h"

#include "kernel/lib/string.h"
#include "kernel/log/backtrace.h"
#include "kernel/log/panic.h"

static void keep_sample(struct event *event, const struct event_sample *sample)
{
    struct counter *counter = container_of(event, struct counter, event);

    counter->samples++;
    counter->last = *sample;
}

static void keep_time(struct event *event, uintptr_t site, uint64_t ns)
{
    struct counter *counter = container_of(event, struct counter, event);

    (void)site;
    counter->waits_timed++;
    counter->waited_ns += ns;
}

void counter_start(struct counter *counter, const char *name, unsigned scope, uint64_t period)
{
    *counter = (struct counter){
        .event = {.config = scope,
                  .sample_period = period,
                  .sampled = keep_sample,
                  .waited = keep_time},
    };

    const char *refusal = event_open(&counter->event, name);

    if (refusal)
        panic("cannot open the event %s: %s", name, refusal);
    event_enable(&counter->event);
}

uint64_t counter_stop(struct counter *counter)
{
    event_close(&counter->event);
    return counter->event.count;
}

bool counter_sampled_in(const struct counter *counter, uintptr_t function)
{
    struct text seen = TEXT(128), expected = TEXT(128);

    text_add_symbol(&seen, counter->last.site);
    text_add_symbol(&expected, function);
    return memcmp(seen.data, expected.data, strcspn(expected.data, "+") + 1) == 0;
}
