/*
 * AUX buffers: rings that hardware writes by physical address.
 *
 * In normal mode a reader consumes the data, and the writer stops before it would overwrite any
 * that is unread. In snapshot mode the writer goes round for ever, and only the newest data is
 * kept.
 */
#pragma once

#include "kernel/perf/event.h"

/* Memory that the hardware will use. A size is a power of two, and also the alignment. */
struct aux_allocator {
    phys_t (*alloc)(struct aux_allocator *allocator, size_t size, bool holds_trace);
};

struct aux_buffer {
    /* Set by the owner before aux_init(). The allocator's owner frees what it gave out. */
    struct aux_allocator *allocator;
    size_t region_size, region_count;
    size_t regions_per_table; /* for hardware that chains tables; 0 for as many as fit */
    bool snapshot;
    /* Optional. Runs from irq_work at each half buffer, and after a full one disabled the event. */
    void (*wake_reader)(struct aux_buffer *buffer);

    phys_t *regions;
    /* Bytes written and read since the start. In snapshot mode `head` is a position in the ring. */
    uint64_t head, tail;
    uint64_t wake_at;
    unsigned truncations; /* how often trace was lost for want of room */
    struct irq_work wake_work;
};

/* False if memory is short. */
bool aux_init(struct aux_buffer *buffer);
void aux_destroy(struct aux_buffer *buffer);

static inline size_t aux_size(const struct aux_buffer *buffer)
{
    return buffer->region_size * buffer->region_count;
}

/* The byte at `position`, which wraps round the ring. The rest of its region follows it. */
uint8_t *aux_byte(const struct aux_buffer *buffer, uint64_t position);
void aux_copy(const struct aux_buffer *buffer, uint64_t position, void *to, size_t size);

/* Normal mode: takes up to `size` unread bytes, and returns how many. `to` may be NULL. */
size_t aux_read(struct aux_buffer *buffer, void *to, size_t size);

void aux_wake_reader(struct aux_buffer *buffer);

/* A stretch of writing. Between begin and end the buffer's head is the hardware's. */
struct aux_transaction {
    struct event *event; /* NULL while none is open */
    uint64_t head;
    uint64_t room; /* normal mode: the bytes that may be written */
    uint64_t wake_at;
};

/* The functions for a source. Both are safe in an NMI. */
void aux_begin(struct aux_transaction *transaction, struct event *event);

/* `truncated` says that trace was lost: the event is then disabled, until its reader enables it. */
void aux_end(struct aux_transaction *transaction, uint64_t new_head, bool truncated);
