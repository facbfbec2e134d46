/* The driver as an event source: it checks a buffer against the CPU, and builds its tables. */
#include "drivers/pt/internal.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/layout.h"

/* Errata TGL052, ADL037 and RPL017: a single range above one page may hold wrong data. */
static bool uses_single_range(const struct event *event, const struct pt_caps *caps)
{
    return caps->single_range && event->aux->snapshot && aux_size(event->aux) == PAGE_SIZE &&
           !(event->config & PT_CONFIG_TOPA);
}

static const char *check_topa(const struct aux_buffer *aux, const struct pt_caps *caps)
{
    if (!caps->topa)
        return "the CPU has no ToPA output";
    if (aux->region_size < PAGE_SIZE || aux->region_size > TOPA_LARGEST_REGION ||
        aux->region_size & (aux->region_size - 1))
        return "a ToPA region's size is a power of two from 4 KiB to 128 MiB";
    if (!caps->topa_multiple_entries && aux->snapshot && aux->region_count > 1)
        return "with single-entry ToPA, a snapshot buffer is one region";
    if (!aux->snapshot && !pt_this_cpu()->has_global_status)
        return "normal mode needs IA32_PERF_GLOBAL_STATUS, which the CPU lacks";
    return NULL;
}

static const char *check_config(const struct event *event, const struct pt_caps *caps)
{
    uint64_t filters = event->config & RTIT_CTL_CR3_FILTER;

    if (!caps->present)
        return "this CPU has no Intel PT";
    if (event->config & (RTIT_CTL_TRACE_EN | RTIT_CTL_FABRIC_EN))
        return "TraceEn and FabricEn are not the caller's to set";
    if (filters && !caps->cr3_filter)
        return "the CPU has no CR3 filter";
    for (unsigned n = 0; n < PT_ADDRESS_RANGES_MAX; n++) {
        uint64_t range = event->config & RTIT_CTL_ADDR_CFG(n, RTIT_ADDR_CFG_BITS);

        if (range && n >= caps->address_ranges)
            return "the CPU has too few address ranges";
        filters |= range;
    }
    return filters && !event->settings ? "a filter needs its values" : NULL;
}

static bool build_tables(struct pt_output *output, struct aux_buffer *aux)
{
    size_t most = output->single_entry ? 1 : TOPA_ENTRIES_PER_PAGE - 1;

    output->regions_per_table = aux->regions_per_table ? MIN(aux->regions_per_table, most) : most;
    output->table_count = (aux->region_count - 1) / output->regions_per_table + 1;
    output->tables = heap_alloc(output->table_count * sizeof(*output->tables));
    if (!output->tables)
        return false;
    for (size_t i = 0; i < output->table_count; i++) {
        phys_t table = aux->allocator->alloc(aux->allocator, PAGE_SIZE, false);

        if (!table)
            return false;
        output->tables[i] = (struct pt_table){table, phys_to_virt(table)};
    }
    pt_output_fill_tables(output, aux->regions);
    return true;
}

static void pt_close(struct event *event)
{
    heap_free(pt_event_of(event)->output.tables);
    heap_free(event->source_data);
}

static const char *pt_open(struct event *event)
{
    const struct pt_caps *caps = &pt_this_cpu()->caps;

    if (!event->aux)
        return "a trace needs an AUX buffer";

    bool topa = !uses_single_range(event, caps);
    const char *problem = check_config(event, caps);

    if (!problem && topa)
        problem = check_topa(event->aux, caps);
    if (problem)
        return problem;

    struct pt_event *pt = event->source_data = heap_alloc(sizeof(*pt));

    if (!pt)
        return "out of memory";
    pt->stopped = pt->needs_psb = true;
    pt->output = (struct pt_output){
        .region_size = event->aux->region_size,
        .region_count = event->aux->region_count,
        .single_entry = !caps->topa_multiple_entries,
    };
    if (topa && !build_tables(&pt->output, event->aux)) {
        pt_close(event);
        return "out of memory for ToPA tables";
    }
    return NULL;
}

static bool pt_add(struct event *event)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct pt_event *pt = pt_event_of(event);

    /* A thread can take its event to a CPU of another kind than the one that opened it. */
    if (cpu->event || check_config(event, &cpu->caps))
        return false;
    /* The CPU compresses addresses and returns against its latest trace, until a PSB. */
    pt->needs_psb |= pt->last_cpu != cpu || cpu->last_event != pt;
    pt->last_cpu = cpu;
    cpu->last_event = pt;
    if (!pt_start(event))
        return false;
    cpu->event = event;
    return true;
}

static void pt_remove(struct event *event)
{
    pt_stop(event, true);
    pt_this_cpu()->event = NULL;
}

static void pt_set_throttled(struct event *event, bool throttled)
{
    if (throttled)
        pt_stop(event, false);
    else
        pt_start(event);
}

void pt_register_source(void)
{
    static struct event_source source = {
        .name = "intel_pt",
        .open = pt_open,
        .close = pt_close,
        .add = pt_add,
        .remove = pt_remove,
        .set_throttled = pt_set_throttled,
        .set_paused = pt_set_paused,
        .sample_aux = pt_sample,
    };

    event_source_register(&source);
}
