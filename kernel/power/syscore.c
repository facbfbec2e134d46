#include "kernel/power/syscore.h"

/* The head of a circular list, in order of registration. */
static struct syscore_ops chain = {.previous = &chain, .next = &chain};

void syscore_register(struct syscore_ops *ops)
{
    ops->previous = chain.previous;
    ops->next = &chain;
    chain.previous->next = ops;
    chain.previous = ops;
}

void syscore_unregister(struct syscore_ops *ops)
{
    ops->previous->next = ops->next;
    ops->next->previous = ops->previous;
}

static void resume_after(const struct syscore_ops *skipped)
{
    for (const struct syscore_ops *ops = skipped->next; ops != &chain; ops = ops->next)
        if (ops->resume)
            ops->resume();
}

const struct syscore_ops *syscore_suspend(void)
{
    for (const struct syscore_ops *ops = chain.previous; ops != &chain; ops = ops->previous)
        if (ops->suspend && !ops->suspend()) {
            resume_after(ops);
            return ops;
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
