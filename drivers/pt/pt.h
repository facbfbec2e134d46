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

/* Does nothing on a CPU without PT. Call it last, so that the trace stops first and starts last. */
void pt_init(void);

/* NULL, or why the driver is not running. */
const char *pt_unavailable(void);

/* Just before each write that sets TraceEn, with it still clear. */
extern const struct probe_point probe_pt_enable;

/*
 * For code that programs the calling CPU's trace MSRs itself, while no event is enabled there.
 * In between, the driver leaves PMIs alone; afterwards it assumes nothing about the registers.
 */
void pt_borrow_hardware(void);
void pt_return_hardware(void);
