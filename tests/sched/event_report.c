/* `events=`: listens on every CPU during each test, and reports before its result. */
#include "kernel/cpu/smp.h"
#include "kernel/lib/spinlock.h"
#include "kernel/lib/string.h"
#include "kernel/log/backtrace.h"
#include "kernel/log/log.h"
#include "kernel/mm/heap.h"
#include "kernel/options/options.h"
#include "kernel/sched/thread.h"
#include "tests/harness/observer.h"
#include "tests/sched/histogram.h"

enum { ROWS_SHOWN = 32 };

struct listener {
    struct event event;
    enum software_event kind;
    uint64_t count_before;
};

static struct counts {
    struct histogram samples[SOFTWARE_EVENTS]; /* by thread, or with `period=` by call site */
    struct histogram waits;
    struct listener listeners[][SOFTWARE_EVENTS]; /* by CPU */
} * counts;

/* Innermost of all locks: a context switch is counted under that of its run queue. */
static struct spinlock lock;
static bool recording;

#define for_each_chosen(kind)                                   \
    for (unsigned kind = 0; (kind) < SOFTWARE_EVENTS; (kind)++) \
        if (options.events & BIT(kind))

static void record(struct histogram *histogram, uint64_t key, const char *name, uint64_t ns)
{
    spin_lock_raw(&lock);
    if (recording)
        histogram_add(histogram, key, name, ns);
    spin_unlock_raw(&lock);
}

static void set_recording(bool on)
{
    spin_lock(&lock);
    recording = on;
    spin_unlock(&lock);
}

static void take_sample(struct event *event, const struct event_sample *sample)
{
    struct histogram *histogram =
        &counts->samples[container_of(event, struct listener, event)->kind];

    if (options.period)
        record(histogram, sample->site, NULL, 0);
    else
        record(histogram, sample->thread->id, sample->thread->name, 0);
}

static void time_wait(struct event *event, uintptr_t site, uint64_t ns)
{
    (void)event;
    record(&counts->waits, site, NULL, ns);
}

/* A listener is never disabled. It stays with its CPU while that is offline. */
static void listen_here(void)
{
    for_each_chosen (kind)
        event_enable(&counts->listeners[this_cpu()->index][kind].event);
}

static void call_listen_here(void *context)
{
    (void)context;
    listen_here();
}

static bool start_listening(void)
{
    static struct cpu_hotplug_ops hotplug = {.online = listen_here};

    counts = heap_alloc(sizeof(*counts) + cpu_count() * sizeof(counts->listeners[0]));
    if (!counts)
        return false;
    for_each_cpu (index)
        for_each_chosen (kind) {
            struct listener *listener = &counts->listeners[index][kind];

            listener->kind = kind;
            listener->event = (struct event){
                .config = SOFTWARE_PER_CPU,
                .sample_period = options.period ? options.period : 1,
                .sampled = take_sample,
                .waited = time_wait,
            };
            event_open(&listener->event, software_event_name(kind));
        }
    cpu_hotplug_register(&hotplug);
    smp_call_all(call_listen_here, NULL);
    return true;
}

static void begin(struct test *t)
{
    if (!options.events)
        return;
    if (!counts && !start_listening())
        return test_error(t, "no memory for the counts that events= asks for");
    for_each_cpu (index)
        for_each_chosen (kind) {
            struct listener *listener = &counts->listeners[index][kind];

            listener->count_before = load_acquire(listener->event.count);
        }
    set_recording(true);
}

static void log_cpus(enum software_event kind)
{
    uint64_t total = 0;

    for_each_cpu (index) {
        const struct listener *listener = &counts->listeners[index][kind];
        uint64_t count = load_acquire(listener->event.count) - listener->count_before;

        if (count)
            log_note("event: name=%s cpu=%u count=%lu", software_event_name(kind), index, count);
        total += count;
    }
    log_note("event: name=%s cpu=all count=%lu", software_event_name(kind), total);
}

/* The last row, with the key 0, is the sum of all that are not shown. */
static void log_rows(struct histogram *histogram, enum software_event kind,
                     void (*log_row)(enum software_event, const struct histogram_row *))
{
    struct histogram_row row;

    for (int shown = 0; shown < ROWS_SHOWN && histogram_take_costliest(histogram, &row); shown++)
        log_row(kind, &row);
    row = histogram_drain(histogram);
    if (row.count)
        log_row(kind, &row);
}

static const char *site_of(const struct histogram_row *row, struct text name)
{
    if (!row->key)
        return "others";
    text_add_symbol(&name, row->key);
    return name.data;
}

static void log_thread(enum software_event kind, const struct histogram_row *row)
{
    struct text thread = TEXT(64);

    if (row->key)
        text_add(&thread, "%.40s/%lu", row->name, row->key);
    else
        text_add(&thread, "others");
    for (char *space; (space = strchr(thread.data, ' '));)
        *space = '-'; /* it is one word of the line */
    log_note("event: name=%s thread=%s count=%lu", software_event_name(kind), thread.data,
             row->count);
}

static void log_sample(enum software_event kind, const struct histogram_row *row)
{
    log_note("sample: name=%s site=%s samples=%lu", software_event_name(kind),
             site_of(row, TEXT(128)), row->count);
}

static void log_wait(enum software_event kind, const struct histogram_row *row)
{
    log_note("%s: site=%s count=%lu total_ns=%lu max_ns=%lu", software_event_name(kind),
             site_of(row, TEXT(128)), row->count, row->total_ns, row->max_ns);
}

static void report(struct test *t)
{
    (void)t;
    if (!counts)
        return;
    set_recording(false);
    for_each_chosen (kind) {
        log_cpus(kind);
        log_rows(&counts->samples[kind], kind, options.period ? log_sample : log_thread);
    }
    log_rows(&counts->waits, SOFTWARE_WAIT, log_wait);
}

TEST_OBSERVER(event_report, .before = begin, .after = report);
