#include "kernel/perf/aux.h"

#include "kernel/cpu/x86.h"
#include "kernel/lib/string.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/layout.h"

void aux_wake_reader(struct aux_buffer *buffer)
{
    if (buffer->wake_reader)
        buffer->wake_reader(buffer);
}

static void run_wake_work(struct irq_work *work)
{
    aux_wake_reader(container_of(work, struct aux_buffer, wake_work));
}

static uint64_t next_watermark(const struct aux_buffer *buffer)
{
    size_t half = aux_size(buffer) / 2;

    return (buffer->head / half + 1) * half;
}

bool aux_init(struct aux_buffer *buffer)
{
    buffer->head = buffer->tail = buffer->truncations = 0;
    buffer->wake_at = next_watermark(buffer);
    buffer->wake_work = (struct irq_work){.run = run_wake_work};
    buffer->regions = heap_alloc(buffer->region_count * sizeof(phys_t));
    for (size_t i = 0; buffer->regions && i < buffer->region_count; i++) {
        buffer->regions[i] = buffer->allocator->alloc(buffer->allocator, buffer->region_size, true);
        if (buffer->regions[i])
            memset(phys_to_virt(buffer->regions[i]), 0, buffer->region_size);
        else
            aux_destroy(buffer);
    }
    return buffer->regions;
}

void aux_destroy(struct aux_buffer *buffer)
{
    heap_free(buffer->regions);
    buffer->regions = NULL;
}

uint8_t *aux_byte(const struct aux_buffer *buffer, uint64_t position)
{
    phys_t region = buffer->regions[position / buffer->region_size % buffer->region_count];

    return phys_to_virt(region + position % buffer->region_size);
}

void aux_copy(const struct aux_buffer *buffer, uint64_t position, void *to, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = MIN(size - done, buffer->region_size - (position + done) % buffer->region_size);
        memcpy((char *)to + done, aux_byte(buffer, position + done), piece);
    }
}

size_t aux_read(struct aux_buffer *buffer, void *to, size_t size)
{
    uint64_t unread = __atomic_load_n(&buffer->head, __ATOMIC_ACQUIRE) - buffer->tail;

    size = MIN(size, unread);
    if (to)
        aux_copy(buffer, buffer->tail, to, size);
    __atomic_store_n(&buffer->tail, buffer->tail + size, __ATOMIC_RELEASE);
    return size;
}

void aux_begin(struct aux_transaction *transaction, struct event *event)
{
    struct aux_buffer *buffer = event->aux;
    uint64_t unread = buffer->head - __atomic_load_n(&buffer->tail, __ATOMIC_ACQUIRE);

    transaction->head = buffer->head;
    transaction->room = buffer->snapshot ? aux_size(buffer) : aux_size(buffer) - unread;
    transaction->wake_at = buffer->wake_at;
    compiler_barrier();
    transaction->event = event;
}

void aux_end(struct aux_transaction *transaction, uint64_t new_head, bool truncated)
{
    struct event *event = transaction->event;
    struct aux_buffer *buffer = event->aux;

    /* In this order, a crash in between finds the transaction open, and ends it again. */
    store_release(buffer->head, new_head);
    store_release(transaction->event, NULL);
    if (truncated) {
        buffer->truncations++;
        buffer->wake_at = next_watermark(buffer);
        event_disable_later(event);
    } else if (!buffer->snapshot && new_head >= buffer->wake_at) {
        buffer->wake_at = next_watermark(buffer);
        irq_work_queue(&buffer->wake_work);
    }
}
