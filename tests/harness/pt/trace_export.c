#include "tests/harness/pt/trace_export.h"

#include "kernel/cpu/identity.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/time/watchdog.h"
#include "tests/harness/encoding.h"
#include "tests/harness/header.h"

enum { BYTES_A_LINE = 192, STEPS_A_LINE = 256 };

static unsigned sent, left_out;
static uint64_t bytes_sent;

/* The last line of a trace holds the checksum of the text of the others. */
static void send_line(uint32_t *checksum, const struct text *fields)
{
    *checksum = crc32_add(*checksum, fields->data, fields->length);
    log_note("trace: id=%u %s", sent, fields->data);
    watchdog_feed();
}

static void send_header(uint32_t *checksum, const struct test *t, const struct trace_export *trace)
{
    struct text line = TEXT(LOG_LINE_MAX);
    struct cpu_identity cpu;

    cpu_identify(&cpu);
    text_add(&line, "test=%s cpu=%u model=%u/%#x/%u errata=%s kernel=0x%08x", t->definition->name,
             trace->cpu, cpu.family, cpu.model, cpu.stepping,
             options.errata == ERRATA_NONE ? "none" : "known", build_id());
    text_add(&line, " size=%zu start=%s end=%s least=%lu", trace->size,
             trace->mid_stream ? "mid-stream" : "enable", trace->cut_short ? "cut" : "disable",
             MAX(trace->least_instructions, UINT64_C(1)));
    if (trace->sleep_at)
        text_add(&line, " sleep=%zu", trace->sleep_at);
    for (size_t i = 0; i < trace->filter_count; i++)
        text_add(&line, "%s%#lx-%#lx", i ? "," : " filters=", trace->filters[i].first,
                 trace->filters[i].last);
    if (trace->path.count)
        text_add(&line, " waypoints=%#lx+%#lx", trace->path.first_waypoint, trace->path.spacing);
    send_line(checksum, &line);
}

static void send_path(uint32_t *checksum, const struct trace_path *path)
{
    for (size_t at = 0; at < path->count; at += STEPS_A_LINE) {
        struct text line = TEXT(LOG_LINE_MAX);

        text_add(&line, "path=");
        for (size_t i = at; i < MIN(at + STEPS_A_LINE, path->count); i++)
            text_add(&line, "%x", path->steps[i]);
        send_line(checksum, &line);
    }
}

static void send_bytes(uint32_t *checksum, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += BYTES_A_LINE) {
        struct text line = TEXT(LOG_LINE_MAX);

        text_add(&line, "data=");
        text_add_base64(&line, bytes + at, MIN(size - at, (size_t)BYTES_A_LINE));
        send_line(checksum, &line);
    }
}

/* Keeps the end, but at least half a limit's worth before a sleep. */
static struct trace_export cut_to(size_t limit, struct trace_export trace)
{
    size_t dropped = trace.size - MIN(trace.size, limit);

    if (trace.sleep_at) {
        dropped = MIN(dropped, trace.sleep_at - MIN(trace.sleep_at, limit / 2));
        trace.sleep_at -= dropped;
    }
    trace.bytes += dropped;
    trace.size -= dropped;
    trace.mid_stream |= dropped > 0;
    trace.cut_short |= trace.size > limit;
    trace.size = MIN(trace.size, limit);
    return trace;
}

bool trace_export(const struct test *t, const struct trace_export *whole)
{
    struct trace_export trace = cut_to(options.trace_kib * KIB, *whole);
    uint64_t cost = trace.size + trace.path.count;
    uint32_t checksum = 0;

    if (!options.traces_kib || bytes_sent + cost > options.traces_kib * KIB) {
        if (!left_out++)
            log_note("traces_kib=%lu is used up: traces are left out from %s on",
                     options.traces_kib, t->definition->name);
        return false;
    }
    sent++;
    bytes_sent += cost;
    send_header(&checksum, t, &trace);
    send_path(&checksum, &trace.path);
    send_bytes(&checksum, trace.bytes, trace.size);
    log_note("trace: id=%u crc=0x%08x", sent, checksum);
    return true;
}

void trace_add_caveat(struct text *verdict)
{
    if (sent)
        text_add(verdict, "; %u %s not yet decoded", sent, sent == 1 ? "trace is" : "traces are");
    if (left_out)
        text_add(verdict, "; %u left out by traces_kib=%lu", left_out, options.traces_kib);
}

void trace_add_counts(struct text *words)
{
    text_add(words, " traces=%u traces_left_out=%u", sent, left_out);
}
