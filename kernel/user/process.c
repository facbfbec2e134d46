#include "kernel/user/process.h"

#include "kernel/log/backtrace.h"
#include "kernel/mm/heap.h"
#include "kernel/sched/futex.h"
#include "kernel/time/watchdog.h"
#include "kernel/user/access.h"
#include "kernel/user/calls.h"

enum { PAGE_FAULT_PRESENT = 1 };

typedef void user_function(void *argument);

struct member {
    struct process *process;
    struct thread *thread;
    user_function *function;
    void *argument;
    uintptr_t stack_top;
    struct list_node node;
};

NORETURN void enter_ring3(user_function *function, void *argument,
                          void (*start)(user_function *, void *), uintptr_t stack_top);

static struct spinlock crash_lock;

struct process *process_create(void)
{
    struct process *process = heap_alloc(sizeof(*process));

    if (process && space_init(&process->space))
        return process;
    heap_free(process);
    return NULL;
}

void process_enter(struct process *process)
{
    bool irq = irq_save();

    thread_current()->space = &process->space;
    space_load(this_cpu(), &process->space);
    irq_restore(irq);
}

void *process_map_touched(struct process *process, uint64_t size)
{
    char *start = space_map(&process->space, size);

    for (uint64_t offset = 0; start && offset < size; offset += PAGE_SIZE)
        if (user_check_word((uintptr_t)start + offset))
            return NULL;
    return start;
}

static void start_in_ring3(user_function *function, void *argument)
{
    function(argument);
    sys_exit();
}

static void start_in_kernel(void *context)
{
    const struct member *member = context;

    enter_ring3(member->function, member->argument, start_in_ring3, member->stack_top);
}

struct thread *process_add_thread(struct process *process, const char *name,
                                  user_function *function, void *argument)
{
    char *stack = space_map(&process->space, USER_STACK_SIZE);
    struct member *member = stack ? heap_alloc(sizeof(*member)) : NULL;
    struct thread *thread = member ? thread_create(name, start_in_kernel, member) : NULL;

    if (!thread) {
        heap_free(member);
        return NULL;
    }
    *member = (struct member){
        .process = process,
        .thread = thread,
        .function = function,
        .argument = argument,
        .stack_top = (uintptr_t)stack + USER_STACK_SIZE,
    };
    list_append(&process->members, &member->node);
    thread->space = &process->space;
    store_release(thread->pi.may_own, true);
    return thread;
}

void process_leave_for_good(void)
{
    futex_abandon_locks();
    thread_exit();
}

static NORETURN void end_by_exception(const struct trap_frame *frame)
{
    struct process *process = container_of(thread_current()->space, struct process, space);

    spin_lock_raw(&crash_lock);
    if (!process->crash) {
        process->crash_instruction = frame->rip;
        process->crash_address = frame->vector == VECTOR_PAGE_FAULT ? read_cr2() : 0;
        store_release(process->crash, FAULT(frame->vector, frame->error_code));
    }
    spin_unlock_raw(&crash_lock);
    process_leave_for_good();
}

static bool handle_exception(const struct trap_frame *frame)
{
    struct space *space = this_cpu()->space ? thread_current()->space : NULL;

    if (!space)
        return false;
    if (frame->vector == VECTOR_PAGE_FAULT && !(frame->error_code & PAGE_FAULT_PRESENT) &&
        space_handle_fault(space, read_cr2(), frame->rip))
        return true;
    if (frame->cs & SELECTOR_RING3)
        end_by_exception(frame);
    return false;
}

const struct user_trap_ops process_traps = {handle_exception, process_leave_if_cancelled};

bool process_describe_crash(const struct process *process, struct text *text)
{
    fault_t crash = load_acquire(process->crash);

    if (!crash)
        return false;
    if (load_acquire(process->space.starved))
        text_add(text, "out of memory: ");
    text_add(text, "a thread in ring 3 ended with exception %u, error code %#x, in ",
             (uint8_t)(crash >> 32), (uint32_t)crash);
    text_add_symbol(text, process->crash_instruction);
    if (process->crash_address)
        text_add(text, ", at address %#lx", process->crash_address);
    return true;
}

bool process_is_blocked(const struct process *process)
{
    list_for_each (node, &process->members) {
        const struct thread *thread = container_of(node, struct member, node)->thread;
        enum thread_place place = load_acquire(thread->place);

        if (place != THREAD_BLOCKED && place != THREAD_DEAD)
            return false;
    }
    return true;
}

bool process_join_for(struct process *process, uint64_t timeout_ns)
{
    list_for_each (node, &process->members) {
        struct member *member = container_of(node, struct member, node);

        if (!thread_join_for(member->thread, timeout_ns))
            return false;
        list_remove(&process->members, node);
        heap_free(member);
        watchdog_feed();
    }
    return true;
}

/* A thread in ring 3 notices at its next interrupt or call. */
static void cancel_threads(struct process *process)
{
    list_for_each (node, &process->members) {
        struct thread *thread = container_of(node, struct member, node)->thread;
        bool irq = irq_save();

        store_release(thread->cancelled, true);
        thread_wake(thread);
        irq_restore(irq);
    }
}

void process_destroy(struct process *process)
{
    if (!process)
        return;
    /* A thread that was just about to block misses the wake-up, so repeat it. */
    do
        cancel_threads(process);
    while (!process_join_for(process, TICK_NS));
    if (thread_current()->space == &process->space)
        thread_current()->space = NULL;
    space_destroy(&process->space);
    heap_free(process);
}
