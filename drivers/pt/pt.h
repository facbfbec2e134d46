/*
 * The Intel PT driver: the event source "intel_pt".
 *
 * An event's `config` holds the bits of IA32_RTIT_CTL that choose what is traced; the driver adds
 * TraceEn, and ToPA unless the buffer is a snapshot of a single page and PT_CONFIG_TOPA is clear.
 */
#pragma once

#include "drivers/pt/caps.h"
#include "drivers/pt/registers.h"
#include "kernel/probe.h"

#define PT_CONFIG_TOPA RTIT_CTL_TOPA
#define PT_CONFIG_KERNEL_BRANCHES (RTIT_CTL_OS | RTIT_CTL_BRANCH_EN | RTIT_CTL_TSC_EN)

enum { PT_ADDRESS_RANGES_MAX = 4 };

/*
 * A CPU with single-entry ToPA interrupts before its region is full. With no more than this many
 * bytes left, the driver pads the region and moves on to the next.
 */
enum { PT_SINGLE_ENTRY_MARGIN = 512 };

/* An event's `settings`: the values for the filters that its `config` switches on. */
struct pt_filters {
    uint64_t cr3;
    struct {
        uint64_t first, last;
    } ranges[PT_ADDRESS_RANGES_MAX];
};

/* Does nothing on a CPU without PT. Call it last, so that the trace stops first and starts last. */
void pt_init(void);

/* NULL, or why the driver is not running. */
const char *pt_unavailable(void);

/* Each comes on the CPU whose trace it is, with interrupts off. */
extern const struct probe_point
    probe_pt_stopped,      /* suspend has stopped the trace, and not yet saved its position */
    probe_pt_suspended,    /* the end of the suspend callback, if it stopped an event */
    probe_pt_resuming,     /* the start of the resume callback, likewise */
    probe_pt_base_written, /* in a full start: OUTPUT_MASK_PTRS is not yet written */
    probe_pt_configured,   /* in a full start: every register is written but CTL */
    probe_pt_enable,       /* just before each write that sets TraceEn */
    probe_pt_ctl_differs,  /* TraceEn has changed in the register or in its copy, not yet in both */
    probe_pt_offlining,    /* the CPU is going offline, and its event still runs */
    probe_pt_offline,      /* that event is scheduled out */
    probe_pt_onlining,     /* the CPU is back, and no trace register has been written */
    probe_pt_restored,     /* a trace that firmware left there is stopped */
    probe_pt_online;       /* its event is scheduled in again */

/*
 * For code that programs the calling CPU's trace MSRs itself, while no event is enabled there.
 * In between, the driver leaves PMIs alone; afterwards it assumes nothing about the registers.
 */
void pt_borrow_hardware(void);
void pt_return_hardware(void);
