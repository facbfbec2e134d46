/*
 * A process: an address space, and threads that run in ring 3 in it. They can run the image's code
 * and read its constants, but reach none of the kernel's data. One kernel thread owns the process,
 * and only it calls these functions.
 */
#pragma once

#include "kernel/cpu/fault.h"
#include "kernel/cpu/trap.h"
#include "kernel/lib/text.h"
#include "kernel/mm/space.h"
#include "kernel/sched/thread.h"

#define USER_STACK_SIZE (64 * KIB)

struct process {
    struct space space;
    struct list members; /* the threads not yet joined */

    /* The first exception that ended one of them. */
    fault_t crash;
    uintptr_t crash_instruction, crash_address;
};

/* NULL if memory is short. */
struct process *process_create(void);

/* Ends and joins its threads, wherever they are, and frees all its memory. */
void process_destroy(struct process *process);

/* Lets the caller use the process's addresses, until it enters another or that one is destroyed. */
void process_enter(struct process *process);

/* As space_map(), but already faulted in, so that the kernel can write to it. Enter it first. */
void *process_map_touched(struct process *process, uint64_t size);

/* As thread_create(), for ring 3. The process joins it. */
struct thread *process_add_thread(struct process *process, const char *name,
                                  void (*function)(void *argument), void *argument);

/* Whether each of its threads is blocked, or has ended. */
bool process_is_blocked(const struct process *process);

/* Joins its threads, oldest first. False if one has not ended after that much waiting for it. */
bool process_join_for(struct process *process, uint64_t timeout_ns);

/* False, and adds nothing, if no thread has crashed. */
bool process_describe_crash(const struct process *process, struct text *text);

extern const struct user_trap_ops process_traps;

/* For a thread that has come from ring 3, with interrupts off. */
NORETURN void process_leave_for_good(void);

static inline void process_leave_if_cancelled(void)
{
    if (load_acquire(thread_current()->cancelled))
        process_leave_for_good();
}
