/* How much memory a watch covers, and with scan=auto how much it has time for. */
#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "kernel/mm/page.h"
#include "kernel/options/options.h"
#include "kernel/time/clock.h"
#include "tests/harness/memory/watch.h"

#define SAMPLE_BYTES_MAX (64 * MIB)

/* For the whole run, so that each cycle goes on from the one before, whichever test that was. */
static uint64_t auto_stride, turns;

/* What a cycle does to free RAM: a fill, two checks on one CPU, and one on all. */
static uint64_t time_cycle_on(struct span sample)
{
    uint64_t start = clock_now_ns();

    pattern_fill(sample, ALL_STRIPES);
    flush_caches(); /* the sample may fit in them, and all of RAM does not */
    irq_disable();

    uint64_t filled = clock_now_ns();

    pattern_find_damage(sample, ALL_STRIPES);

    uint64_t alone_ns = clock_now_ns() - filled;

    irq_enable();
    flush_caches();
    pattern_find_damage(sample, ALL_STRIPES);
    return clock_now_ns() - start + alone_ns;
}

static uint64_t measure_stride(void)
{
    struct span sample = {.size = SAMPLE_BYTES_MAX};

    while (!(sample.start = page_alloc(sample.size)) && sample.size > PAGE_SIZE)
        sample.size /= 2;
    if (!sample.start)
        return 1;

    uint64_t sample_us = time_cycle_on(sample) / MICROSECOND;

    page_free(sample.start, sample.size);
    return 1 + sample_us * (page_free_bytes() / sample.size) / (options.scan_ms * 1000);
}

uint64_t scan_stride(void)
{
    if (options.scan == SCAN_AUTO && !auto_stride)
        auto_stride = measure_stride();
    return options.scan == SCAN_AUTO ? auto_stride : 1;
}

void watch_move_on(struct watch *watch)
{
    if (watch->stripes.stride == 1)
        return;
    watch->stripes.phase = (options.seed + turns++) % watch->stripes.stride;
    for_each_watched (watched, watch)
        if (watched->zone == ZONE_FREE)
            pattern_fill(watched->span, watch->stripes);
}

/* How many bytes below `end` lie in the `count` phases that begin with that of `stripes`. */
static uint64_t bytes_below(phys_t end, struct stripes stripes, uint64_t count)
{
    uint64_t period = stripes.stride * STRIPE_SIZE;
    uint64_t shifted = end + period - stripes.phase * STRIPE_SIZE;

    return shifted / period * count * STRIPE_SIZE + MIN(shifted % period, count * STRIPE_SIZE);
}

static uint64_t bytes_watched(const struct watch *watch, struct stripes stripes, uint64_t count)
{
    uint64_t bytes = 0;

    for_each_watched (w, watch)
        if (w->zone == ZONE_FREE)
            bytes += bytes_below(w->span.start + w->span.size, stripes, count) -
                     bytes_below(w->span.start, stripes, count);
        else
            bytes += w->span.size;
    return bytes;
}

uint64_t watch_bytes_now(const struct watch *watch)
{
    return bytes_watched(watch, watch->stripes, 1);
}

uint64_t watch_bytes_so_far(const struct watch *watch)
{
    uint64_t stride = watch->stripes.stride;

    return bytes_watched(watch, (struct stripes){stride, options.seed % stride},
                         stride == 1 ? 1 : MIN(turns, stride));
}

static void log_zone(const struct watch *watch, enum zone zone)
{
    enum { SPANS_A_LINE = 24 };
    const char *part = zone == ZONE_FREE && watch->stripes.stride > 1 ? "stripes of " : "";
    size_t next = 0;

    while (next < watch->watched_count) {
        struct text line = TEXT(LOG_LINE_MAX);

        for (size_t spans = 0; next < watch->watched_count && spans < SPANS_A_LINE; next++)
            if (watch->watched[next].zone == zone) {
                text_add(&line, " ");
                text_add_span(&line, watch->watched[next].span);
                spans++;
            }
        if (line.length)
            log_note("scanned: %s%s:%s", part, zone_name(zone), line.data);
    }
}

void watch_log_coverage(const struct watch *watch)
{
    const struct span *excluded;
    size_t count = damage_exclusions(&excluded);

    for (enum zone zone = 0; zone < ZONES; zone++)
        log_zone(watch, zone);
    if (watch->stripes.stride > 1)
        log_note("stripes: size=%#lx stride=%lu", STRIPE_SIZE, watch->stripes.stride);
    for (size_t i = 0; i < count; i++)
        log_note("excluded: %#lx-%#lx, which changed with PT off", excluded[i].start,
                 excluded[i].start + excluded[i].size - 1);
}
