/* Starting, stopping and sampling a trace, and the PMI that keeps normal mode going. */
#include "drivers/irq/lapic.h"
#include "drivers/pt/internal.h"
#include "kernel/cpu/msr.h"
#include "kernel/lib/string.h"
#include "kernel/options/options.h"

const struct probe_point probe_pt_configured = {"pt.configured"};

static void set_running(struct pt_cpu *cpu, bool running)
{
    compiler_barrier();
    cpu->running = running;
    compiler_barrier();
}

/* In normal mode it fails if the buffer is full, and then asks for the event to be disabled. */
static bool open_transaction(struct event *event)
{
    struct aux_transaction *transaction = &pt_this_cpu()->transaction;
    struct pt_event *pt = pt_event_of(event);

    aux_begin(transaction, event);
    pt->position = transaction->head % aux_size(event->aux);
    if (event->aux->snapshot || pt_output_place_markers(&pt->output, transaction->head,
                                                        transaction->room, transaction->wake_at))
        return true;
    aux_end(transaction, transaction->head, true);
    return false;
}

/* Leaves the rest of the current region as PAD packets, if it is no more than `margin` bytes. */
static bool finish_region(struct event *event, size_t margin)
{
    struct pt_event *pt = pt_event_of(event);
    size_t left = pt->output.region_size -
                  MIN(rtit_offset(pt_this_cpu()->cached.mask_ptrs), pt->output.region_size);

    if (left > margin)
        return false;
    memset(aux_byte(event->aux, pt->position), 0, left);
    pt->position += left;
    return true;
}

/* Brings the buffer's head up to date. TraceEn must be clear. */
static void close_transaction(struct event *event)
{
    struct aux_transaction *transaction = &pt_this_cpu()->transaction;
    struct pt_event *pt = pt_event_of(event);
    size_t size = aux_size(event->aux);

    pt_read_position(event);

    bool stopped = pt_take_status() & RTIT_STATUS_STOPPED;

    if (event->aux->snapshot) {
        aux_end(transaction, pt->position % size, false);
        return;
    }

    /* Editions of the SDM differ on whether a STOP leaves the offset at the size or one below. */
    size_t margin = pt->output.single_entry ? PT_SINGLE_ENTRY_MARGIN : stopped;
    bool region_full = finish_region(event, margin);
    uint64_t written = (pt->position + size - transaction->head % size) % size;

    if (!written && region_full)
        written = size;
    aux_end(transaction, transaction->head + written, stopped && region_full);
}

void pt_configure_and_start(struct event *event)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct pt_event *pt = pt_event_of(event);

    pt->stopped = false;
    pt_write_position(event);
    cpu->suspended = NULL; /* the output MSRs are valid again */
    cpu->opening = false;
    pt_write_filters(event);
    if (pt->needs_psb)
        msr_write(IA32_RTIT_STATUS, 0); /* a byte count of 0 starts the trace with a PSB */
    pt->needs_psb = false;
    pt->ctl = event->config | (pt->output.table_count ? RTIT_CTL_TOPA : 0);
    probe(&probe_pt_configured);
    set_running(cpu, true);
    pt_set_trace_en(pt);
}

bool pt_start(struct event *event)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct pt_event *pt = pt_event_of(event);

    if (!cpu->transaction.event) {
        cpu->opening = true;
        if (!open_transaction(event))
            return false;
        pt_configure_and_start(event);
    } else if (pt->stopped || !safeguard_on(SAFEGUARD_START_ONCE)) {
        /* The short path trusts every other register to be as the stop left it. */
        pt->stopped = false;
        set_running(cpu, true);
        pt_set_trace_en(pt);
    }
    return true;
}

void pt_stop(struct event *event, bool update)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct pt_event *pt = pt_event_of(event);

    set_running(cpu, false);
    pt_clear_trace_en(pt);
    pt->stopped = true;
    /* A snapshot's transaction stays open, so that samples can still be taken. */
    if (cpu->transaction.event == event && (update || !event->aux->snapshot))
        close_transaction(event);
}

void pt_set_paused(struct event *event, bool paused)
{
    struct pt_event *pt = pt_event_of(event);

    pt->paused = paused;
    if (paused)
        pt_clear_trace_en(pt);
    else if (pt_this_cpu()->running && !(pt->ctl & RTIT_CTL_TRACE_EN))
        pt_set_trace_en(pt);
}

/* Stop, copy, restart. The restart only sets TraceEn: after an unnoticed S3, that is the bug. */
bool pt_sample(struct event *event, void *to, size_t size)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct pt_event *pt = pt_event_of(event);
    bool was_on = pt->ctl & RTIT_CTL_TRACE_EN;

    if (cpu->transaction.event != event)
        return false;
    pt_clear_trace_en(pt);
    pt_read_position(event);
    aux_copy(event->aux, pt->position + aux_size(event->aux) - size, to, size);
    if (was_on && cpu->running)
        pt_set_trace_en(pt);
    return true;
}

void pt_handle_nmi(struct trap_frame *frame)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct event *event = cpu->transaction.event;

    (void)frame;
    if (cpu->borrowed || !cpu->has_global_status ||
        !(msr_read(IA32_PERF_GLOBAL_STATUS) & GLOBAL_STATUS_TOPA_PMI))
        return;
    msr_write(IA32_PERF_GLOBAL_STATUS_RESET, GLOBAL_STATUS_TOPA_PMI);
    lapic_unmask_pmi();
    /* A PMI can arrive late, after a stop, or between a start's `running` and its TraceEn. */
    if (!cpu->running || !event || event->aux->snapshot ||
        !(msr_read(IA32_RTIT_CTL) & RTIT_CTL_TRACE_EN))
        return;
    pt_stop(event, true);
    pt_start(event);
}
