/* A thread's life. Its structure lies just above its stack, and both are kept for reuse. */
#include "kernel/log/panic.h"
#include "kernel/mm/paging.h"
#include "kernel/sched/run_queue.h"
#include "kernel/sched/scheduler.h"

enum { ID_LIMIT = 1 << 30, SPARE_THREADS = 8 };

/* As switch_stacks() leaves it. */
struct switch_frame {
    uint64_t r15, r14, r13, r12, rbx, rbp;
    void (*return_to)(void);
};

struct alarm {
    struct timer timer;
    struct thread *thread;
};

/* An ID is a slot's index plus a multiple of THREADS_MAX, which grows at each reuse. */
static struct thread main_thread = {
    .name = "main",
    .id = THREADS_MAX,
    .place = THREAD_RUNNING,
    .priority = PRIORITY_NORMAL,
    .own_priority = PRIORITY_NORMAL,
    .affinity = {{BIT(0)}},
};

static struct spinlock lock;
static struct thread *slots[THREADS_MAX] = {&main_thread};
static unsigned slots_used = 1;
static struct list unused;

static bool add_slot(void)
{
    char *top = slots_used < THREADS_MAX ? map_stack(THREAD_STACK_SIZE) : NULL;

    if (!top)
        return false;

    struct thread *thread = (struct thread *)(top - align_up(sizeof(*thread), CACHE_LINE_SIZE));

    *thread = (struct thread){.id = slots_used, .place = THREAD_DEAD};
    store_release(slots[slots_used++], thread);
    list_append(&unused, &thread->queued);
    return true;
}

static struct thread *take_slot(void)
{
    struct thread *thread = NULL;

    spin_lock(&lock);
    if (unused.first || add_slot()) {
        thread = queued_thread(unused.last);
        list_remove(&unused, unused.last);
    }
    spin_unlock(&lock);
    return thread;
}

struct thread *thread_create(const char *name, void (*function)(void *context), void *context)
{
    struct thread *thread = take_slot();

    if (!thread)
        return NULL;

    struct switch_frame *frame = (struct switch_frame *)thread - 1;
    uint32_t id = (thread->id + THREADS_MAX) % ID_LIMIT;

    *frame = (struct switch_frame){.return_to = thread_entry};
    *thread = (struct thread){
        .saved_rsp = (uintptr_t)frame,
        .stack_top = (uintptr_t)thread,
        .name = name,
        .id = id,
        .place = THREAD_BLOCKED,
        .ran_on = CPUS_MAX,
        .priority = PRIORITY_NORMAL,
        .own_priority = PRIORITY_NORMAL,
        .function = function,
        .context = context,
    };
    thread_set_affinity(thread, NULL);
    return thread;
}

struct thread *thread_find(uint32_t id)
{
    struct thread *thread = load_acquire(slots[id % THREADS_MAX]);

    return thread && thread->id == id && thread->name ? thread : NULL;
}

void thread_start(struct thread *thread)
{
    bool irq = irq_save();

    thread_wake(thread);
    irq_restore(irq);
    preempt_if_due();
}

/* Called by switch.asm. */
NORETURN void thread_begin(struct thread *previous)
{
    struct thread *self = thread_current();

    finish_switch(previous);
    if (self->events.followers.first)
        events_switch_in(self);
    irq_enable();
    self->function(self->context);
    thread_exit();
}

void thread_exit(void)
{
    irq_disable();
    store_release(thread_current()->place, THREAD_DEAD);
    schedule(false);
    panic("thread %s ran on after its end", thread_current()->name);
}

static bool join(struct thread *thread, uint64_t timeout_ns, uintptr_t site)
{
    if (!completion_wait_at(&thread->ended, timeout_ns, site))
        return false;
    spin_lock(&lock);
    thread->name = NULL;
    list_append(&unused, &thread->queued);
    spin_unlock(&lock);
    return true;
}

void thread_join(struct thread *thread)
{
    join(thread, FOREVER, (uintptr_t)__builtin_return_address(0) - 1);
}

bool thread_join_for(struct thread *thread, uint64_t timeout_ns)
{
    return join(thread, timeout_ns, (uintptr_t)__builtin_return_address(0) - 1);
}

static void ring_alarm(struct timer *timer)
{
    thread_wake(container_of(timer, struct alarm, timer)->thread);
}

bool thread_block(uint64_t until)
{
    bool irq = irq_save(), in_time = true;

    if (until == FOREVER) {
        schedule(true);
    } else {
        struct alarm alarm = {.timer.expired = ring_alarm, .thread = thread_current()};

        timer_start(&alarm.timer, until);
        schedule(true);
        in_time = timer_cancel(&alarm.timer);
    }
    irq_restore(irq);
    return in_time;
}

void thread_sleep(uint64_t ns)
{
    uint64_t until = time_after(ns);

    do
        thread_prepare_to_block();
    while (thread_block(until));
}

static void idle(void *context)
{
    (void)context;
    scheduler_idle();
}

bool scheduler_add_cpu(struct cpu *cpu)
{
    struct run_queue *queue = per_cpu_ptr(&run_queue_of_cpu, cpu);
    struct thread *thread = thread_create("idle", idle, NULL);

    if (!thread)
        return false;
    thread->place = THREAD_RUNNING;
    thread->priority = thread->own_priority = PRIORITY_IDLE;
    thread->cpu = thread->ran_on = cpu->index;
    queue->idle = thread;
    if (!cpu->thread)
        cpu->thread = thread;
    queue->cpu = cpu;

    /* One slot replaces the idle thread's, and one is a spare for a thread on this CPU. */
    spin_lock(&lock);
    bool added = true;

    for (int i = 0; i < 2 && added; i++)
        added = add_slot();
    spin_unlock(&lock);
    return added;
}

void scheduler_init(void)
{
    boot_cpu.thread = &main_thread;
    this_run_queue()->cpu = &boot_cpu;
    this_run_queue()->load = 1;
    for (int i = 0; i < SPARE_THREADS; i++)
        add_slot();
    if (!scheduler_add_cpu(&boot_cpu))
        panic("out of memory for the first threads");
    software_events_init();
}
