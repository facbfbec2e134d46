#include "tests/harness/pt/tracer.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"
#include "kernel/mm/page.h"
#include "tests/harness/pt/workload.h"

enum { STEER_STEPS = 4096, MOST_BYTES_PER_ROUND = 16 };

/* Three tables, the last one shorter, so that a position needs table, index and offset right. */
#define SEVERAL_TABLES \
    .topa = true, .region_size = 8 * KIB, .region_count = 8, .regions_per_table = 3

const struct trace_shape snapshot_single = {"snapshot-single", "snapshot mode, single range",
                                            .snapshot = true, .region_size = PAGE_SIZE,
                                            .region_count = 1},
                         snapshot_topa = {"snapshot-topa", "snapshot mode, ToPA", .snapshot = true,
                                          SEVERAL_TABLES},
                         normal_topa = {"normal-topa", "normal mode, ToPA", SEVERAL_TABLES};

/* As perf does: take the data, and enable an event that a full buffer disabled. */
static void tracer_read(struct tracer *tracer)
{
    if (tracer->reading) {
        aux_read(&tracer->aux, NULL, SIZE_MAX);
        event_enable(&tracer->event);
    }
}

static void wake_reader(struct aux_buffer *aux)
{
    tracer_read(container_of(aux, struct tracer, aux));
}

static struct aux_buffer buffer_for(const struct trace_shape *shape, struct watch *watch)
{
    struct aux_buffer aux = {
        .allocator = &watch->allocator,
        .region_size = shape->region_size,
        .region_count = shape->region_count,
        .regions_per_table = shape->regions_per_table,
        .snapshot = shape->snapshot,
        .wake_reader = wake_reader,
    };

    /* Nothing moves a single-entry CPU on to another table in snapshot mode. */
    if (shape->snapshot && !pt_read_caps().topa_multiple_entries) {
        aux.region_size = BIT(63 - __builtin_clzll(aux_size(&aux)));
        aux.region_count = 1;
    }
    return aux;
}

const char *tracer_allocate(struct tracer *tracer, const struct trace_shape *shape,
                            struct watch *watch)
{
    tracer->aux = buffer_for(shape, watch);
    tracer->ring = (struct ring){watch, watch->buffers + watch->buffer_count,
                                 tracer->aux.region_count, shape->topa};
    return aux_init(&tracer->aux) ? NULL : "out of memory";
}

const char *tracer_open(struct tracer *tracer, const struct trace_shape *shape)
{
    phys_t copies = page_alloc(2 * aux_size(&tracer->aux));

    if (!copies)
        return "out of memory";
    tracer->before = phys_to_virt(copies);
    tracer->after = tracer->before + aux_size(&tracer->aux);
    tracer->filters = (struct pt_filters){
        .cr3 = align_down(read_cr3(), PAGE_SIZE),
        .ranges = {{(uintptr_t)image_start, (uintptr_t)text_end - 1}},
    };
    tracer->event = (struct event){
        .config = PT_CONFIG_KERNEL_BRANCHES | (shape->topa ? PT_CONFIG_TOPA : 0),
        .settings = &tracer->filters,
        .aux = &tracer->aux,
    };
    if (shape->filtered)
        tracer->event.config |= RTIT_CTL_CR3_FILTER | RTIT_CTL_ADDR_CFG(0, RTIT_ADDR_CFG_FILTER);

    const char *problem = event_open(&tracer->event, "intel_pt");

    tracer->is_open = !problem;
    if (tracer->is_open)
        tracer->traits = *trace_traits();
    return problem;
}

void tracer_close(struct tracer *tracer)
{
    if (tracer->is_open)
        event_close(&tracer->event);
    if (tracer->before)
        page_free(virt_to_phys(tracer->before), 2 * aux_size(&tracer->aux));
    aux_destroy(&tracer->aux);
}

void tracer_start(struct tracer *tracer)
{
    tracer->reading = !tracer->aux.snapshot;
    tracer_read(tracer);
    event_enable(&tracer->event);
}

void tracer_stop(struct tracer *tracer)
{
    tracer->reading = false;
    /* A driver that wrongly restarted an inactive event stops it only if it is active. */
    if (tracer->evidence.restarted)
        event_schedule_in(&tracer->event);
    event_disable(&tracer->event);
}

void tracer_run(struct tracer *tracer, size_t bytes)
{
    workload_run(&tracer->random, bytes / WORKLOAD_LEAST_BYTES_PER_ROUND + 1);
}

bool tracer_steer(struct tracer *tracer, uint64_t target)
{
    size_t size = aux_size(&tracer->aux);

    for (int step = 0; step < STEER_STEPS; step++) {
        uint64_t truncations = tracer->aux.truncations;

        irq_work_flush(); /* the reader */

        struct pt_registers now = registers_freeze();
        uint64_t position = 0;
        bool in_ring = registers_locate(&now, &tracer->ring, &position);
        size_t ahead = (target % size + size - position) % size;
        bool arrived = (size - ahead) % size < STEER_TOLERANCE;

        if (!(now.status & (RTIT_STATUS_ERROR | RTIT_STATUS_STOPPED)))
            msr_write(IA32_RTIT_STATUS, 0); /* a byte count of 0 asks for a PSB */
        registers_thaw(&now);
        if (tracer->aux.truncations != truncations)
            continue; /* the buffer filled just now, and the reader has yet to hear of it */
        if (!in_ring || !(now.ctl & RTIT_CTL_TRACE_EN))
            return false;
        if (now.status & RTIT_STATUS_STOPPED) {
            /* The driver ignores a PMI that finds TraceEn clear, so a freeze can swallow one. */
            tracer_stop(tracer);
            irq_work_flush();
            tracer_start(tracer);
        } else if (arrived) {
            return true;
        } else {
            workload_run(&tracer->random, ahead / MOST_BYTES_PER_ROUND + 1);
        }
    }
    return false;
}

uint64_t tracer_next_position(const struct tracer *tracer, uint64_t position)
{
    uint64_t region_end = align_up(position, tracer->aux.region_size);
    size_t margin = pt_read_caps().topa_multiple_entries ? 1 : PT_SINGLE_ENTRY_MARGIN;

    if (tracer->aux.snapshot || region_end - position > margin)
        return position;
    return region_end % aux_size(&tracer->aux);
}
