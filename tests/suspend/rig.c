#include "tests/suspend/rig.h"

#include "drivers/pt/pt.h"
#include "kernel/mm/heap.h"
#include "tests/harness/workload.h"

/* Three tables, the last one shorter, so that a position needs table, index and offset right. */
enum { REGION_SIZE = 8 * KIB, REGIONS = 8, REGIONS_PER_TABLE = 3 };

enum { STEER_STEPS = 4096, MOST_BYTES_PER_ROUND = 16 };

const struct trace_mode mode_snapshot_single = {"snapshot mode, single range", false, true},
                        mode_snapshot_topa = {"snapshot mode, ToPA", true, true},
                        mode_normal_topa = {"normal mode, ToPA", true, false};

/* As perf does: take the data, and enable an event that a full buffer disabled. */
static void read_trace(struct aux_buffer *aux)
{
    struct rig *rig = container_of(aux, struct rig, aux);

    if (rig->reading) {
        aux_read(aux, NULL, SIZE_MAX);
        event_enable(&rig->event);
    }
}

static struct aux_buffer buffer_for(const struct trace_mode *mode, struct watch *watch)
{
    struct aux_buffer aux = {
        .allocator = &watch->allocator,
        .region_size = mode->topa ? REGION_SIZE : PAGE_SIZE,
        .region_count = mode->topa ? REGIONS : 1,
        .regions_per_table = REGIONS_PER_TABLE,
        .snapshot = mode->snapshot,
        .wake_reader = read_trace,
    };

    /* Nothing moves a single-entry CPU on to another table in snapshot mode. */
    if (mode->snapshot && !pt_read_caps().topa_multiple_entries) {
        aux.region_size = aux_size(&aux);
        aux.region_count = 1;
    }
    return aux;
}

static const char *set_up(struct rig *rig)
{
    static const char no_memory[] = "out of memory";

    rig->watch = watch_create();
    if (!rig->watch || !containment_init(&rig->containment, rig->watch, rig->mode->topa))
        return no_memory;
    rig->aux = buffer_for(rig->mode, rig->watch);
    rig->before = heap_alloc(aux_size(&rig->aux));
    rig->after = heap_alloc(aux_size(&rig->aux));
    if (!rig->before || !rig->after || !aux_init(&rig->aux))
        return no_memory;

    struct event *event = &rig->event;

    event->aux = &rig->aux;
    event->config = PT_CONFIG_KERNEL_BRANCHES | (rig->mode->topa ? PT_CONFIG_TOPA : 0);

    const char *problem = event_open(event, "intel_pt");

    if (!problem && !watch_complete(rig->watch)) {
        event_close(event);
        return "memory is in too many pieces to watch";
    }
    return problem;
}

static void free_rig(struct rig *rig)
{
    aux_destroy(&rig->aux);
    if (rig->watch)
        watch_destroy(rig->watch);
    heap_free(rig->before);
    heap_free(rig->after);
    heap_free(rig);
}

struct rig *rig_create(struct test *t, const struct trace_mode *mode)
{
    struct rig *rig = heap_alloc(sizeof(*rig));
    const char *problem = "out of memory";

    if (rig) {
        rig->mode = mode;
        rig->random = &t->random;
        problem = set_up(rig);
        if (!problem)
            return rig;
        free_rig(rig);
    }
    test_error(t, "cannot set the trace up: %s", problem);
    return NULL;
}

void rig_destroy(struct rig *rig)
{
    event_close(&rig->event);
    free_rig(rig);
}

bool rig_start(struct rig *rig)
{
    rig->reading = !rig->mode->snapshot;
    if (rig->reading)
        aux_read(&rig->aux, NULL, SIZE_MAX);
    return event_enable(&rig->event);
}

void rig_stop(struct rig *rig)
{
    rig->reading = false;
    event_disable(&rig->event);
}

bool rig_locate(const struct rig *rig, const struct pt_registers *registers, uint64_t *position)
{
    if (!registers_locate(registers, rig->watch, rig->mode->topa, position))
        return false;
    *position %= aux_size(&rig->aux);
    return true;
}

void rig_trace(struct rig *rig, size_t bytes)
{
    workload_run(rig->random, bytes / WORKLOAD_LEAST_BYTES_PER_ROUND + 1);
}

bool rig_steer(struct rig *rig, uint64_t target)
{
    size_t size = aux_size(&rig->aux);

    for (int step = 0; step < STEER_STEPS; step++) {
        irq_work_flush(); /* the reader */

        struct pt_registers now = registers_freeze();
        uint64_t position = 0;
        bool in_ring = rig_locate(rig, &now, &position);
        bool arrived = position - target < RIG_STEER_TOLERANCE;
        size_t rounds = (target + size - position) % size / MOST_BYTES_PER_ROUND + 1;

        registers_thaw(&now);
        if (!in_ring || !(now.ctl & RTIT_CTL_TRACE_EN))
            return false;
        if (now.status & RTIT_STATUS_STOPPED) {
            /* The driver ignores a PMI that finds TraceEn clear, so a freeze can swallow one. */
            rig_stop(rig);
            irq_work_flush();
            rig_start(rig);
        } else if (arrived) {
            return true;
        } else {
            workload_run(rig->random, rounds);
        }
    }
    return false;
}
