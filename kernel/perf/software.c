/* A list of listeners needs no lock: only its own thread or CPU uses it, with interrupts off. */
#include "kernel/perf/software.h"

#include "kernel/options/options.h"
#include "kernel/sched/thread.h"
#include "kernel/time/clock.h"

static PER_CPU struct list cpu_listeners;

static const char *software_open(struct event *event)
{
    if (event->config != SOFTWARE_PER_THREAD && event->config != SOFTWARE_PER_CPU)
        return "a software event is either per thread or per CPU";
    if (event->aux)
        return "a software event has no use for an AUX buffer";
    if (event->sample_period && !event->sampled)
        return "a sample period needs a function to take the samples";
    return NULL;
}

static bool software_add(struct event *event)
{
    event->source_data = event->config == SOFTWARE_PER_CPU ? this_cpu_ptr(&cpu_listeners)
                                                           : &thread_current()->events.listeners;
    list_append(event->source_data, &event->listener);
    return true;
}

static void software_remove(struct event *event)
{
    list_remove(event->source_data, &event->listener);
}

#define SOURCE(source_name)                                                \
    {                                                                      \
        .name = (source_name), .open = software_open, .add = software_add, \
        .remove = software_remove                                          \
    }

static struct event_source sources[SOFTWARE_EVENTS] = {
    [SOFTWARE_WAIT] = SOURCE("wait"),
    [SOFTWARE_CONTEXT_SWITCHES] = SOURCE("context-switches"),
    [SOFTWARE_PAGE_FAULTS] = SOURCE("page-faults"),
    [SOFTWARE_CPU_MIGRATIONS] = SOURCE("cpu-migrations"),
};

const char *software_event_name(enum software_event kind)
{
    return sources[kind].name;
}

static void count(const struct list *listeners, enum software_event kind, uintptr_t site)
{
    struct thread *thread = thread_current();

    list_for_each (node, listeners) {
        struct event *event = container_of(node, struct event, listener);

        if (event->source != &sources[kind] || injected(INJECT_MISS_EVENT))
            continue;
        event->count++;
        if (event->sample_period && event->count % event->sample_period == 0)
            event->sampled(event, &(struct event_sample){.site = site, .thread = thread});
        if (kind == SOFTWARE_WAIT && event->waited) {
            thread->events.wait_site = site;
            thread->events.wait_began_ns = clock_now_ns();
        }
    }
}

void software_event_fire(enum software_event kind, uintptr_t site)
{
    struct thread_events *state = &thread_current()->events;
    const struct list *here = this_cpu_ptr(&cpu_listeners);

    if (kind == SOFTWARE_WAIT)
        software_wait_ended(); /* one whose condition itself waits */
    else if (kind == SOFTWARE_CONTEXT_SWITCHES && injected(INJECT_SWITCH_WAITS))
        count(&state->listeners, SOFTWARE_WAIT, site);
    state->counts[kind]++;
    if (state->listeners.first)
        count(&state->listeners, kind, site);
    if (here->first)
        count(here, kind, site);
}

static void report_wait(const struct list *listeners, uintptr_t site, uint64_t ns)
{
    list_for_each (node, listeners) {
        struct event *event = container_of(node, struct event, listener);

        if (event->source == &sources[SOFTWARE_WAIT] && event->waited)
            event->waited(event, site, ns);
    }
}

void software_wait_ended(void)
{
    struct thread_events *state = &thread_current()->events;

    if (!state->wait_site)
        return;

    uint64_t now = clock_now_ns(), ns = now - MIN(now, state->wait_began_ns);

    report_wait(&state->listeners, state->wait_site, ns);
    report_wait(this_cpu_ptr(&cpu_listeners), state->wait_site, ns);
    state->wait_site = 0;
}

void software_events_init(void)
{
    for (size_t kind = 0; kind < SOFTWARE_EVENTS; kind++)
        event_source_register(&sources[kind]);
}
