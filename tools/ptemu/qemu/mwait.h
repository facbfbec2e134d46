/*
 * MONITOR and MWAIT. QEMU's own ignore the hint, and do not wait if there are several CPUs. Here
 * a waiting CPU executes its MWAIT again and again, with a short sleep of the host between.
 */
#pragma once

#include "tools/ptemu/qemu/vcpu.h"

/* Does not return if the linear address faults. */
void mwait_monitor(struct vcpu *vcpu, uint64_t address);

/* The CPU is at an MWAIT that `next_ip` follows. Returns whether the wait is over. */
bool mwait_poll(struct vcpu *vcpu, uint64_t next_ip);

/* If the CPU waits and one of QEMU's interrupt `requests` ends the wait, moves it past the MWAIT.
 */
void mwait_interrupt(struct vcpu *vcpu, int requests);
