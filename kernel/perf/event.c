#include "kernel/perf/event.h"

#include "kernel/cpu/x86.h"
#include "kernel/lib/string.h"
#include "kernel/perf/aux.h"

static struct event_source *sources;

void event_source_register(struct event_source *source)
{
    source->next = sources;
    sources = source;
}

/* It wakes the reader itself: a wake-up that was already queued would come before the disable. */
static void run_deferred_disable(struct irq_work *work)
{
    struct event *event = container_of(work, struct event, deferred_disable);

    event_disable(event);
    if (event->aux)
        aux_wake_reader(event->aux);
}

const char *event_open(struct event *event, const char *source_name)
{
    const struct event_source *source = sources;

    while (source && strcmp(source->name, source_name) != 0)
        source = source->next;
    if (!source)
        return "the machine has no such event source";
    event->source = source;
    event->state = EVENT_OFF;
    event->count = 0;
    event->deferred_disable = (struct irq_work){.run = run_deferred_disable};
    return source->open(event);
}

void event_close(struct event *event)
{
    event_disable(event);
    irq_work_flush(); /* none of its work may outlive it */
    event->source->close(event);
}

static bool activate_from(struct event *event, enum event_state state)
{
    bool irq = irq_save();

    if (event->state == state && event->source->add(event))
        event->state = EVENT_ACTIVE;

    bool active = event->state == EVENT_ACTIVE;

    irq_restore(irq);
    return active;
}

static void lower_to(struct event *event, enum event_state state)
{
    bool irq = irq_save(), was_active = event->state == EVENT_ACTIVE;

    event->state = MIN(event->state, state);
    compiler_barrier(); /* from here on an NMI takes no sample */
    if (was_active)
        event->source->remove(event);
    irq_restore(irq);
}

bool event_enable(struct event *event)
{
    return activate_from(event, EVENT_OFF);
}

void event_disable(struct event *event)
{
    lower_to(event, EVENT_OFF);
}

bool event_schedule_in(struct event *event)
{
    return activate_from(event, EVENT_INACTIVE);
}

void event_schedule_out(struct event *event)
{
    lower_to(event, EVENT_INACTIVE);
}

static void set_if_active(struct event *event, void (*set)(struct event *, bool), bool value)
{
    bool irq = irq_save();

    if (set && event->state == EVENT_ACTIVE)
        set(event, value);
    irq_restore(irq);
}

void event_set_throttled(struct event *event, bool throttled)
{
    set_if_active(event, event->source->set_throttled, throttled);
}

void event_set_paused(struct event *event, bool paused)
{
    set_if_active(event, event->source->set_paused, paused);
}

void event_disable_later(struct event *event)
{
    irq_work_queue(&event->deferred_disable);
}

bool event_sample_aux(struct event *event, void *to, size_t size)
{
    bool irq = irq_save();
    bool sampled = event->state == EVENT_ACTIVE && event->aux && event->aux->snapshot &&
                   size <= aux_size(event->aux) && event->source->sample_aux(event, to, size);

    irq_restore(irq);
    return sampled;
}
