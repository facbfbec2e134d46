/* Compares the registers of registers.h with their values at boot, and the CPUs with each other. */
#pragma once

#include "kernel/log/finding.h"

/* Lists this machine's registers. */
void register_audit_init(void);

/* Keeps the calling CPU's values as those of the boot; on the boot CPU, the chipset's too. */
void register_audit_begin(void);

/*
 * The calling CPU's first act after a wake. It reads what must be right before any of the operating
 * system's code runs, such as locks. It then puts back the MTRRs that firmware has not.
 */
void register_audit_at_wake(void);

/*
 * After _WAK, in which firmware may still set up power management. It reads the rest on every CPU,
 * and returns how many registers differ from the boot, over all CPUs. Each is a finding when it
 * appears or changes.
 */
unsigned register_audit_judge(void);

/* Of one kind: how many registers have been compared, and how many could not be read. */
struct audit_coverage {
    unsigned compared, unread, locks_closed, locks_open;
    unsigned locks_lost; /* closed at boot, and not to be read after the latest wake */
    bool unknown_chipset;
};

struct audit_coverage register_audit_coverage(enum finding_kind kind);
