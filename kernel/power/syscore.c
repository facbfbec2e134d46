#include "kernel/power/syscore.h"

#include "kernel/cpu/x86.h"

/* The head of a circular list, in order of registration. */
static struct syscore_ops chain = {.previous = &chain, .next = &chain};

void syscore_register_before(struct syscore_ops *ops, struct syscore_ops *member)
{
    ops->previous = member->previous;
    ops->next = member;
    member->previous->next = ops;
    member->previous = ops;
}

void syscore_register(struct syscore_ops *ops)
{
    syscore_register_before(ops, &chain);
}

void syscore_unregister(struct syscore_ops *ops)
{
    ops->previous->next = ops->next;
    ops->next->previous = ops->previous;
}

struct syscore_ops *syscore_next(const struct syscore_ops *member)
{
    struct syscore_ops *next = member ? member->next : chain.next;

    return next == &chain ? NULL : next;
}

static void resume_after(const struct syscore_ops *skipped)
{
    for (struct syscore_ops *ops = skipped->next; ops != &chain; ops = ops->next) {
        uint64_t start = read_tsc();

        if (ops->resume)
            ops->resume();
        ops->resume_ticks = read_tsc() - start;
    }
}

const struct syscore_ops *syscore_suspend(void)
{
    for (struct syscore_ops *ops = chain.previous; ops != &chain; ops = ops->previous) {
        uint64_t start = read_tsc();

        if (ops->suspend && !ops->suspend()) {
            resume_after(ops);
            return ops;
        }
        ops->suspend_ticks = read_tsc() - start;
    }
    return NULL;
}

void syscore_early_restore(void)
{
    for (const struct syscore_ops *ops = chain.next; ops != &chain; ops = ops->next)
        if (ops->early_restore)
            ops->early_restore();
}

void syscore_resume(void)
{
    resume_after(&chain);
}

void syscore_shutdown(void)
{
    for (const struct syscore_ops *ops = chain.previous; ops != &chain; ops = ops->previous)
        if (ops->shutdown)
            ops->shutdown();
}

void syscore_crash(void)
{
    for (const struct syscore_ops *ops = chain.previous; ops != &chain; ops = ops->previous)
        if (ops->crash)
            ops->crash();
}
