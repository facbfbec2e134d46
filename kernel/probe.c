#include "kernel/probe.h"

#include "kernel/lib/base.h"

static probe_listener *current;
static void *current_context;

void probe_listen(probe_listener *listener, void *context)
{
    __atomic_store_n(&current, NULL, __ATOMIC_SEQ_CST);
    current_context = context;
    __atomic_store_n(&current, listener, __ATOMIC_SEQ_CST);
}

void probe(const struct probe_point *point)
{
    probe_listener *listener = __atomic_load_n(&current, __ATOMIC_ACQUIRE);

    if (listener)
        listener(point, current_context);
}
