/*
 * Turns what a CPU executes into branch packets. The host reports each block as it begins, and
 * the model learns from that address what the block before it did.
 *
 * Call these only while pt->watching is set.
 */
#pragma once

#include "tools/ptemu/model/cpu.h"

/* The last block ran to its end, and `block` begins at `ip`. */
void ptemu_flow_block(struct ptemu_cpu *pt, uint64_t ip, struct ptemu_block block);

/*
 * The last block ends early, before the instruction at `ip`. The host may execute that one
 * instruction without reporting it, if it is no branch.
 */
void ptemu_flow_abandon(struct ptemu_cpu *pt, uint64_t ip);

/* The last block ran to its end, and an interrupt may come before the next. */
void ptemu_flow_before_interrupt(struct ptemu_cpu *pt);

/* An exception is about to be delivered, from within the last block or from just after it. */
void ptemu_flow_before_exception(struct ptemu_cpu *pt);

/* After either of those two: the CPU has been taken to a handler, an SMI's included. */
void ptemu_flow_delivered(struct ptemu_cpu *pt);

/* The PTWRITE at `ip` has an operand of 4 or 8 bytes. */
void ptemu_flow_ptwrite(struct ptemu_cpu *pt, uint64_t ip, uint64_t value, unsigned size);
