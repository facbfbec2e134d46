/* Choosing and claiming the memory to watch. watch_check.c compares it. */
#include "tests/harness/memory/watch.h"

#include "kernel/cpu/smp.h"
#include "kernel/cpu/trampoline.h"
#include "kernel/lib/string.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/page.h"
#include "kernel/options/options.h"

/* Each buffer and table has two guards, and may leave a piece of free RAM. */
enum { LEAST_SPANS = 8192, SPANS_PER_CPU = 32 };

static void watch_span(struct watch *watch, struct span span, enum zone zone, bool by_copy)
{
    uint64_t *copy = by_copy ? heap_alloc(span.size) : NULL;

    if (watch->watched_count == watch->capacity || (by_copy && !copy)) {
        heap_free(copy);
        watch->out_of_room = true;
        return;
    }
    if (by_copy)
        memcpy(copy, phys_to_virt(span.start), span.size);
    else if (zone != ZONE_FREE || watch->stripes.stride == 1)
        pattern_fill(span, ALL_STRIPES);
    watch->watched[watch->watched_count++] = (struct watched_span){span, zone, copy};
}

static bool own(struct watch *watch, struct span span)
{
    if (watch->owned_count == watch->capacity) {
        page_free(span.start, span.size);
        watch->out_of_room = true;
        return false;
    }
    watch->owned[watch->owned_count++] = span;
    return true;
}

static phys_t alloc_between_guards(struct watch *watch, size_t size, phys_t lowest)
{
    phys_t start = guard_alloc(size, lowest);

    if (!start || !own(watch, with_guards((struct span){start, size})))
        return 0;
    watch_span(watch, (struct span){start - PAGE_SIZE, PAGE_SIZE}, ZONE_GUARD, false);
    watch_span(watch, (struct span){start + size, PAGE_SIZE}, ZONE_GUARD, false);
    return start;
}

static phys_t alloc_for_hardware(struct aux_allocator *allocator, size_t size, bool is_buffer)
{
    struct watch *watch = container_of(allocator, struct watch, allocator);
    /* Buffers that follow each other are evenly spaced, and so take one word of the log. */
    phys_t lowest =
        is_buffer && watch->buffer_count ? watch->buffers[watch->buffer_count - 1].start : 0;
    struct span span = {alloc_between_guards(watch, size, lowest), size};

    if (span.start && is_buffer) {
        watch->buffers[watch->buffer_count++] = span;
    } else if (span.start) {
        memset(phys_to_virt(span.start), 0, size);
        watch_span(watch, span, ZONE_TABLE, true);
    }
    return span.start;
}

/* Reserved memory is firmware's to change at any time, and the trampoline is the kernel's. */
static enum memory_type low_page_type(phys_t page)
{
    if (page == TRAMPOLINE_PARKING_PAGE || page == trampoline_address())
        return MEMORY_KERNEL;
    return memory_map_type_at(physical_memory(), page);
}

/* By copy even where it is filled, so that what firmware puts there in a sleep can stay. */
static void watch_low_memory(struct watch *watch)
{
    watch_span(watch, (struct span){0, PAGE_SIZE}, ZONE_PAGE_ZERO, true);
    for (phys_t start = PAGE_SIZE, end; start < LOW_MEMORY_END; start = end) {
        enum memory_type type = low_page_type(start);

        for (end = start; end < LOW_MEMORY_END && low_page_type(end) == type;)
            end += PAGE_SIZE;
        if (type == MEMORY_FREE)
            pattern_fill((struct span){start, end - start}, ALL_STRIPES);
        if (type == MEMORY_FREE || type == MEMORY_BOOT_SERVICES)
            watch_span(watch, (struct span){start, end - start}, ZONE_LOW, true);
    }
}

struct watch *watch_create(void)
{
    size_t capacity = LEAST_SPANS + SPANS_PER_CPU * cpu_count();
    struct watch *watch = heap_alloc(
        sizeof(*watch) + capacity * (sizeof(struct watched_span) + 2 * sizeof(struct span)));

    if (!watch)
        return NULL;
    watch->allocator.alloc = alloc_for_hardware;
    watch->stripes.stride = scan_stride();
    watch->capacity = capacity;
    watch->watched = (struct watched_span *)(watch + 1);
    watch->owned = (struct span *)(watch->watched + capacity);
    watch->buffers = watch->owned + capacity;
    watch_low_memory(watch);
    watch->decoy = alloc_between_guards(watch, DECOY_SIZE, 0);
    if (watch->decoy)
        watch_span(watch, (struct span){watch->decoy, DECOY_SIZE}, ZONE_DECOY, false);
    if (watch->decoy && !watch->out_of_room)
        return watch;
    watch_destroy(watch);
    return NULL;
}

bool watch_complete(struct watch *watch)
{
    for_each_watched (w, watch)
        if (w->zone == ZONE_TABLE)
            memcpy(w->copy, phys_to_virt(w->span.start), w->span.size);
    for (struct span run; options.scan != SCAN_LOW && !watch->out_of_room;) {
        run.start = page_alloc_run(&run.size);
        if (!run.start)
            break;
        if (own(watch, run))
            watch_span(watch, run, ZONE_FREE, false);
    }
    return !watch->out_of_room;
}

struct watch_mark watch_mark(const struct watch *watch)
{
    return (struct watch_mark){watch->watched_count, watch->owned_count, watch->buffer_count};
}

void watch_rewind(struct watch *watch, struct watch_mark mark)
{
    while (watch->watched_count > mark.watched_count)
        heap_free(watch->watched[--watch->watched_count].copy);
    while (watch->owned_count > mark.owned_count) {
        struct span span = watch->owned[--watch->owned_count];

        page_free(span.start, span.size);
    }
    watch->buffer_count = mark.buffer_count;
}

void watch_destroy(struct watch *watch)
{
    watch_rewind(watch, (struct watch_mark){0});
    heap_free(watch);
}

void watch_set_page_zero(struct watch *watch, const void *contents)
{
    memcpy(phys_to_virt(0), contents, PAGE_SIZE);
    memcpy(watch->watched[0].copy, contents, PAGE_SIZE);
}

void watch_scribble(const struct watch *watch)
{
    for_each_watched (w, watch)
        if (w->zone == ZONE_LOW) {
            *(uint32_t *)phys_to_virt(w->span.start) ^= UINT32_MAX;
            return;
        }
}
