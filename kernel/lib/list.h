/* A doubly linked list of nodes that are embedded in its items. All zeros is an empty list. */
#pragma once

#include "kernel/lib/base.h"

struct list_node {
    struct list_node *previous, *next;
};

struct list {
    struct list_node *first, *last;
};

/* With `position` NULL, at the front. */
static inline void list_insert_after(struct list *list, struct list_node *position,
                                     struct list_node *node)
{
    struct list_node **link = position ? &position->next : &list->first;

    node->previous = position;
    node->next = *link;
    *(node->next ? &node->next->previous : &list->last) = node;
    *link = node;
}

static inline void list_append(struct list *list, struct list_node *node)
{
    list_insert_after(list, list->last, node);
}

static inline void list_remove(struct list *list, struct list_node *node)
{
    *(node->previous ? &node->previous->next : &list->first) = node->next;
    *(node->next ? &node->next->previous : &list->last) = node->previous;
}

/* The body may remove `node`. */
#define list_for_each(node, list)                                   \
    for (struct list_node *node = (list)->first, *node##_following; \
         (node) && (node##_following = (node)->next, true); (node) = node##_following)
