/* Which CPU a thread runs on: waking, affinity, priority, and sharing out the load. */
#include "kernel/lib/string.h"
#include "kernel/mm/bitmap.h"
#include "kernel/options/options.h"
#include "kernel/sched/futex.h"
#include "kernel/sched/run_queue.h"
#include "kernel/sched/scheduler.h"

static bool takes_threads(unsigned index)
{
    return index < cpu_count() && load_acquire(cpu_at(index)->state) == CPU_ONLINE;
}

/* Lower is better: idle, then a CPU that the thread could take at once, then the least loaded. */
static unsigned cost_of(unsigned index, const struct thread *thread)
{
    const struct run_queue *queue = run_queue_at(index);
    unsigned load = load_acquire(queue->load);

    if (!load)
        return 0;

    /* What is queued counts too: a CPU that has just been given work has yet to switch to it. */
    bool taken = load_acquire(queue->cpu->thread)->priority >= thread->priority ||
                 top_priority(queue) >= thread->priority;

    return taken ? THREADS_MAX + load : load;
}

/* Among the online CPUs of its affinity; CPUS_MAX if there is none. Its last CPU wins a tie. */
static unsigned best_allowed_cpu(const struct thread *thread)
{
    unsigned best = CPUS_MAX, best_cost = UINT32_MAX;

    if (thread->only_cpu != CPUS_MAX)
        return takes_threads(thread->only_cpu) ? thread->only_cpu : CPUS_MAX;
    for (unsigned step = 0; step < cpu_count() && best_cost; step++) {
        unsigned index = (thread->cpu + step) % cpu_count();

        if (!cpu_set_has(&thread->affinity, index) || !takes_threads(index))
            continue;

        unsigned cost = cost_of(index, thread);

        if (cost < best_cost) {
            best = index;
            best_cost = cost;
        }
    }
    return best;
}

static unsigned choose_cpu(const struct thread *thread)
{
    unsigned index = best_allowed_cpu(thread);

    return index == CPUS_MAX ? 0 : index;
}

bool is_misplaced(const struct thread *thread, const struct cpu *cpu)
{
    return load_acquire(cpu->state) != CPU_ONLINE ||
           (!cpu_set_has(&thread->affinity, cpu->index) && best_allowed_cpu(thread) != CPUS_MAX);
}

/* A MOVING thread belongs to no queue, but its mover has interrupts off and is nearly done. */
static struct run_queue *lock_queue_of(const struct thread *thread)
{
    for (;;) {
        unsigned index = load_acquire(thread->cpu);
        struct run_queue *queue = run_queue_at(index);

        spin_lock_raw(&queue->lock);
        if (load_acquire(thread->place) != THREAD_MOVING && load_acquire(thread->cpu) == index)
            return queue;
        spin_unlock_raw(&queue->lock);
        cpu_relax();
    }
}

static void admit_and_unlock(struct run_queue *queue, struct thread *thread)
{
    thread->cpu = queue->cpu->index;
    enqueue(queue, thread);
    queue->load++;
    unlock_and_kick(queue, thread->priority > queue->cpu->thread->priority);
}

/* A CPU empties its queue after it starts to leave, so checking under the lock strands nobody. */
static void place_on(unsigned index, struct thread *thread)
{
    for (;; index = choose_cpu(thread)) {
        struct run_queue *queue = run_queue_at(index);

        spin_lock_raw(&queue->lock);
        if (takes_threads(index))
            return admit_and_unlock(queue, thread);
        spin_unlock_raw(&queue->lock);
    }
}

void place_thread(struct thread *thread)
{
    place_on(choose_cpu(thread), thread);
}

void thread_wake(struct thread *thread)
{
    struct run_queue *queue = lock_queue_of(thread);

    /* A thread that has not yet blocked will look at this under the same lock, and stay. */
    thread->blocking = false;
    if (thread->place != THREAD_BLOCKED)
        return spin_unlock_raw(&queue->lock);

    unsigned index = choose_cpu(thread);

    if (index == thread->cpu)
        return admit_and_unlock(queue, thread);
    thread->place = THREAD_MOVING;
    spin_unlock_raw(&queue->lock);
    place_on(index, thread);
}

static void detach(struct run_queue *queue, struct thread *thread)
{
    dequeue(queue, thread);
    queue->load--;
    thread->place = THREAD_MOVING;
}

/* Detaches the queued thread of highest priority that `suits`, or gives NULL. */
static struct thread *detach_first(struct run_queue *queue, const struct cpu *cpu,
                                   bool (*suits)(const struct thread *, const struct cpu *))
{
    spin_lock_raw(&queue->lock);
    for (unsigned priority = top_priority(queue); priority != PRIORITY_IDLE; priority--)
        list_for_each (node, &queue->levels[priority]) {
            struct thread *thread = queued_thread(node);

            if (suits(thread, cpu)) {
                detach(queue, thread);
                spin_unlock_raw(&queue->lock);
                return thread;
            }
        }
    spin_unlock_raw(&queue->lock);
    return NULL;
}

void evict_misplaced(struct run_queue *queue)
{
    for (struct thread *thread; (thread = detach_first(queue, queue->cpu, is_misplaced));)
        place_thread(thread);
}

/* CPU 0 is where threads go that have no other. One that is running there leaves at its tick. */
void scheduler_recall_threads(void)
{
    bool irq = irq_save();

    evict_misplaced(run_queue_at(0));
    irq_restore(irq);
    preempt_if_due();
}

static bool is_allowed(const struct thread *thread, const struct cpu *cpu)
{
    INJECT(INJECT_NO_BALANCE, return false);
    return cpu_set_has(&thread->affinity, cpu->index);
}

static bool move_one(struct run_queue *from, const struct cpu *to)
{
    struct thread *thread = detach_first(from, to, is_allowed);

    if (thread)
        place_on(to->index, thread);
    return thread;
}

void pull_thread(struct run_queue *queue)
{
    for_each_cpu (index) {
        struct run_queue *other = run_queue_at(index);

        if (load_acquire(other->movable) && load_acquire(other->load) > 1 &&
            move_one(other, queue->cpu))
            return;
    }
}

void push_thread(struct run_queue *queue)
{
    for_each_cpu (index)
        if (takes_threads(index) &&
            load_acquire(run_queue_at(index)->load) + 1 < load_acquire(queue->load) &&
            move_one(queue, cpu_at(index)))
            return;
}

static void change_priority(struct thread *thread, unsigned *field, unsigned value)
{
    struct run_queue *queue = lock_queue_of(thread);
    bool queued = thread->place == THREAD_QUEUED;

    if (queued)
        dequeue(queue, thread);
    *field = value;
    thread->priority = MAX(thread->own_priority, thread->inherited_priority);
    if (queued)
        enqueue(queue, thread);
    unlock_and_kick(queue, top_priority(queue) > queue->cpu->thread->priority);
}

void thread_inherit_priority(struct thread *thread, unsigned priority)
{
    if (priority != thread->inherited_priority)
        change_priority(thread, &thread->inherited_priority, priority);
}

void thread_set_priority(struct thread *thread, unsigned priority)
{
    bool irq = irq_save();

    INJECT(INJECT_NO_PRIORITY, priority = PRIORITY_NORMAL);
    change_priority(thread, &thread->own_priority,
                    MAX(MIN(priority, PRIORITY_HIGHEST), PRIORITY_LOWEST));
    futex_priority_changed(thread);
    irq_restore(irq);
    preempt_if_due();
}

static void store_affinity(struct thread *thread, const struct cpu_set *cpus)
{
    if (cpus)
        thread->affinity = *cpus;
    else
        memset(&thread->affinity, 0xff, sizeof(thread->affinity));

    size_t first = bitmap_next(thread->affinity.words, 0, CPUS_MAX, true);
    bool single = bitmap_next(thread->affinity.words, first + 1, CPUS_MAX, true) == CPUS_MAX;

    thread->only_cpu = single ? first : CPUS_MAX;
}

void thread_set_affinity(struct thread *thread, const struct cpu_set *cpus)
{
    bool irq = irq_save();
    struct run_queue *queue = lock_queue_of(thread);
    bool queued = thread->place == THREAD_QUEUED;

    if (queued)
        detach(queue, thread);
    store_affinity(thread, cpus);
    unlock_and_kick(queue, thread->place == THREAD_RUNNING && is_misplaced(thread, queue->cpu));
    if (queued)
        place_thread(thread);
    irq_restore(irq);
    preempt_if_due();
}

void thread_pin(struct thread *thread, unsigned cpu)
{
    struct cpu_set only = {0};

    INJECT(INJECT_NO_PIN, cpu = 0);
    cpu_set_add(&only, cpu);
    thread_set_affinity(thread, &only);
}

bool thread_run_on(unsigned cpu, void (*function)(void *context), void *context)
{
    struct thread *self = thread_current();
    struct cpu_set before = self->affinity;

    if (!takes_threads(cpu))
        return false;
    thread_pin(self, cpu);
    function(context);
    thread_set_affinity(self, &before);
    return true;
}
