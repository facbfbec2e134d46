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

static void run_deferred_disable(struct irq_work *work)
{
    event_disable(container_of(work, struct event, deferred_disable));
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
    event->deferred_disable = (struct irq_work){.run = run_deferred_disable};
    return source->open(event);
}

void event_close(struct event *event)
{
    event_disable(event);
    irq_work_flush(); /* none of its work may outlive it */
    event->source->close(event);
}

bool event_enable(struct event *event)
{
    bool irq = irq_save();

    if (event->state == EVENT_OFF && event->source->add(event))
        event->state = EVENT_ACTIVE;

    bool active = event->state == EVENT_ACTIVE;

    irq_restore(irq);
    return active;
}

void event_disable(struct event *event)
{
    bool irq = irq_save();

    if (event->state == EVENT_ACTIVE) {
        event->state = EVENT_OFF;
        compiler_barrier(); /* from here on an NMI takes no sample */
        event->source->remove(event);
    }
    irq_restore(irq);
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
