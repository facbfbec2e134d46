/* Waiters in the order of their turns: by priority, and then by arrival. */
#pragma once

#include "kernel/lib/list.h"

struct ranked {
    struct list_node node;
    unsigned priority;
};

/* It searches from the back, so among equals it takes one step however many wait. */
static inline void ranked_insert(struct list *list, struct ranked *item)
{
    struct list_node *before = list->last;

    while (before && container_of(before, struct ranked, node)->priority < item->priority)
        before = before->previous;
    list_insert_after(list, before, &item->node);
}
