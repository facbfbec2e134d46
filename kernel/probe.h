/* Named places in the sleep path and in drivers, where one listener may look or interfere. */
#pragma once

struct probe_point {
    const char *name;
};

/* Runs in the context of the point, which may be an NMI. */
typedef void probe_listener(const struct probe_point *point, void *context);

/* NULL removes the listener. */
void probe_listen(probe_listener *listener, void *context);

void probe(const struct probe_point *point);
