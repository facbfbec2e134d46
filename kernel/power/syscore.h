/* The chain of callbacks round a sleep. They run on one CPU, with interrupts off. */
#pragma once

#include "kernel/lib/base.h"

/* Every callback is optional. */
struct syscore_ops {
    const char *name;
    /* In reverse order of registration. False abandons the sleep. */
    bool (*suspend)(void);
    /* In order, only if the processor lost power, and before any `resume`. */
    void (*early_restore)(void);
    /* In order; also when the sleep was abandoned after this one had suspended. */
    void (*resume)(void);
    /* In reverse order. */
    void (*shutdown)(void);
    /* In reverse order, on each CPU that a panic stops. It may have interrupted anything. */
    void (*crash)(void);

    struct syscore_ops *previous, *next;
    uint64_t suspend_ticks, resume_ticks; /* of the TSC, that the latest calls took */
};

void syscore_register(struct syscore_ops *ops);
void syscore_register_before(struct syscore_ops *ops, struct syscore_ops *member);
void syscore_unregister(struct syscore_ops *ops);

/* In order of registration: the first if `member` is NULL, and NULL after the last. */
struct syscore_ops *syscore_next(const struct syscore_ops *member);

/* Returns NULL, or the member that refused, after resuming those that had already suspended. */
const struct syscore_ops *syscore_suspend(void);

void syscore_early_restore(void);
void syscore_resume(void);
void syscore_shutdown(void);
void syscore_crash(void);
