#include "kernel/power/phase.h"

static struct phase_observer *observers;

void phase_observe(struct phase_observer *observer)
{
    observer->next = observers;
    observers = observer;
}

void phase_enter(enum phase phase)
{
    for (const struct phase_observer *observer = observers; observer; observer = observer->next)
        observer->entered(phase);
}
