#include "kernel/perf/event.h"

#include "kernel/cpu/trap.h"
#include "kernel/lib/string.h"
#include "kernel/options/options.h"
#include "kernel/perf/aux.h"
#include "kernel/sched/thread.h"

#define event_at(list_node) container_of(list_node, struct event, node)

/* A CPU has one counter, so at most one group is throttled there. */
struct throttle {
    uint64_t samples; /* since the last tick */
    struct event *leader;
    struct irq_work stop_group;
};

static struct event_source *sources;
static PER_CPU struct throttle cpu_throttle;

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
    event->thread = NULL;
    event->members = (struct list){0};
    event->state = EVENT_OFF;
    event->count = 0;
    event->deferred_disable = (struct irq_work){.run = run_deferred_disable};

    const char *problem = source->open(event);
    bool irq = irq_save();

    if (!problem && event->leader)
        list_append(&event->leader->members, &event->node);
    irq_restore(irq);
    return problem;
}

void event_follow(struct event *event, struct thread *thread)
{
    bool irq = irq_save();

    event->thread = thread;
    thread->events.scheduled_in = thread == thread_current();
    list_append(&thread->events.followers, &event->node);
    irq_restore(irq);
}

void event_close(struct event *event)
{
    bool irq = irq_save();

    event_disable(event);
    irq_work_flush(); /* none of its work may outlive it */
    if (event->leader)
        list_remove(&event->leader->members, &event->node);
    else if (event->thread)
        list_remove(&event->thread->events.followers, &event->node);
    irq_restore(irq);
    if (event->source->close)
        event->source->close(event);
}

static bool must_wait(const struct event *event)
{
    if (event->leader)
        return event->leader->state != EVENT_ACTIVE;
    return event->thread && !event->thread->events.scheduled_in;
}

static bool activate_from(struct event *event, enum event_state state)
{
    bool irq = irq_save();

    if (event->state == state && must_wait(event)) {
        event->state = EVENT_INACTIVE;
    } else if (event->state == state && event->source->add(event)) {
        event->state = EVENT_ACTIVE;
        list_for_each (node, &event->members)
            event_schedule_in(event_at(node));
    }

    bool active = event->state == EVENT_ACTIVE;

    irq_restore(irq);
    return active;
}

static void lower_to(struct event *event, enum event_state state)
{
    bool irq = irq_save(), was_active = event->state == EVENT_ACTIVE;

    list_for_each (node, &event->members)
        event_schedule_out(event_at(node));
    event->state = MIN(event->state, state);
    compiler_barrier(); /* from here on an NMI takes no sample */
    if (was_active)
        event->source->remove(event);
    compare_and_swap(this_cpu_ptr(&cpu_throttle)->leader, event, NULL);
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

/* The leader stops last and starts first, so that no member's NMI finds it half way. */
void event_set_throttled(struct event *event, bool throttled)
{
    struct event *leader = event->leader ?: event;

    if (!throttled)
        set_if_active(leader, leader->source->set_throttled, false);
    list_for_each (node, &leader->members)
        set_if_active(event_at(node), event_at(node)->source->set_throttled, throttled);
    if (throttled)
        set_if_active(leader, leader->source->set_throttled, true);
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

static void stop_throttled_group(struct irq_work *work)
{
    struct event *leader = container_of(work, struct throttle, stop_group)->leader;

    if (leader)
        event_set_throttled(leader, true);
}

/* The NMI may have interrupted the leader's driver, so only the counter is stopped from here. */
void event_overflow(struct event *event, const struct trap_frame *frame)
{
    struct throttle *throttle = this_cpu_ptr(&cpu_throttle);

    if (event->state != EVENT_ACTIVE || injected(INJECT_MISS_EVENT))
        return;
    event->sampled(event, &(struct event_sample){frame->rip, thread_current(), frame});
    if (++throttle->samples < (event->sample_limit ?: EVENT_SAMPLE_LIMIT) ||
        !safeguard_on(SAFEGUARD_THROTTLE))
        return;
    event->source->set_throttled(event, true);
    throttle->leader = event->leader ?: event;
    throttle->stop_group.run = stop_throttled_group;
    irq_work_queue(&throttle->stop_group);
}

void events_tick(void)
{
    struct throttle *throttle = this_cpu_ptr(&cpu_throttle);
    struct event *leader = __atomic_exchange_n(&throttle->leader, NULL, __ATOMIC_SEQ_CST);

    store_release(throttle->samples, 0);
    if (leader)
        event_set_throttled(leader, false);
}

void events_switch_out(struct thread *thread)
{
    INJECT(INJECT_NO_SWITCH_OUT, return );
    thread->events.scheduled_in = false;
    list_for_each (node, &thread->events.followers)
        event_schedule_out(event_at(node));
    irq_work_flush(); /* their work must not run here once the thread has them on another CPU */
}

void events_switch_in(struct thread *thread)
{
    thread->events.scheduled_in = true;
    list_for_each (node, &thread->events.followers)
        event_schedule_in(event_at(node));
}
