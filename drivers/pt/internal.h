/* What the files of the PT driver share. docs/contributing/architecture.md describes its modes. */
#pragma once

#include "drivers/pt/output.h"
#include "drivers/pt/pt.h"
#include "kernel/cpu/trap.h"
#include "kernel/perf/aux.h"

struct pt_event {
    struct pt_output output;
    uint64_t ctl;      /* the software copy of IA32_RTIT_CTL: S3 does not change it */
    uint64_t position; /* in the ring, as last read from the hardware or about to be written */
    bool stopped, paused;
    /* A decoder needs a PSB at first, after a move to another CPU, and after a loss of power. */
    bool needs_psb;
    const struct pt_cpu *last_cpu;
};

struct pt_cpu {
    struct pt_caps caps;
    struct event *event;  /* the one that has the hardware */
    struct event *parked; /* the one that had it when the CPU went offline */
    const struct pt_event *last_event;
    struct aux_transaction transaction;
    /* The event is started. Only then may an NMI handle a PMI. */
    volatile bool running;
    /* From suspend until the output MSRs are valid again: the event that was stopped. */
    struct event *volatile suspended;
    /* A transaction is opening: the output MSRs still hold what an earlier one left. */
    volatile bool opening;
    struct pt_pointers cached; /* what the output MSRs are believed to hold */
    struct pt_filters cached_filters;
    bool has_global_status;
    volatile bool borrowed;
};

struct pt_cpu *pt_this_cpu(void);

static inline struct pt_event *pt_event_of(const struct event *event)
{
    return event->source_data;
}

/* hardware.c: the MSRs. */
void pt_set_trace_en(struct pt_event *pt);
void pt_clear_trace_en(struct pt_event *pt);
void pt_write_position(struct event *event);
void pt_write_filters(const struct event *event);
void pt_read_position(struct event *event);
void pt_invalidate_cache(void);

/* From here on, TraceEn is never set again on any CPU. */
void pt_bar_tracing(void);

/* Clears Error and Stopped, and returns the status as it was. */
uint64_t pt_take_status(void);

/* trace.c: starting and stopping. Interrupts must be off. */
bool pt_start(struct event *event);
void pt_stop(struct event *event, bool update);

/* The part of a start that programs the hardware, for an event whose transaction is open. */
void pt_configure_and_start(struct event *event);

void pt_set_paused(struct event *event, bool paused);
bool pt_sample(struct event *event, void *to, size_t size);
void pt_handle_nmi(struct trap_frame *frame);

void pt_register_source(void);
void pt_register_syscore(void);
void pt_register_hotplug(void);

/* At the calling CPU's first start. Returns NULL, or why it cannot trace. */
const char *pt_init_cpu(void);

/* After the calling CPU may have lost its registers. */
void pt_early_restore(void);

/* Records and stops a trace that this driver did not start. `when` completes the message. */
void pt_stop_foreign_trace(const char *when);
