#include "kernel/power/device.h"

static struct device_ops *first, *last;

void device_register(struct device_ops *ops)
{
    ops->previous = last;
    *(last ? &last->next : &first) = ops;
    last = ops;
}

void devices_suspend(void)
{
    for (const struct device_ops *ops = last; ops; ops = ops->previous)
        if (ops->suspend)
            ops->suspend();
}

void devices_resume(void)
{
    for (const struct device_ops *ops = first; ops; ops = ops->next)
        if (ops->resume)
            ops->resume();
}

/* Each device is taken off the list first, so that a panic in its callback does not repeat it. */
void devices_shutdown(void)
{
    for (const struct device_ops *ops; (ops = last);) {
        last = ops->previous;
        if (ops->shutdown)
            ops->shutdown();
    }
}
