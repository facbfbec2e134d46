/* Starts and stops a trace, and decides when it is on: TriggerEn, ContextEn and FilterEn. */
#pragma once

#include "tools/ptemu/model/cpu.h"

/* Sets TraceEn; `place` is the first instruction to be traced. */
void ptemu_trace_start(struct ptemu_cpu *pt, const struct ptemu_place *place);

/* Clears TraceEn and flushes; `ip` is the first instruction not to be traced. */
void ptemu_trace_stop(struct ptemu_cpu *pt, uint64_t ip);

/* Takes on a new mode, privilege level and address space. Sends nothing. */
void ptemu_trace_set_place(struct ptemu_cpu *pt, const struct ptemu_place *place);

/* Sends a PIP if this context calls for one. */
void ptemu_trace_pip(struct ptemu_cpu *pt);

/*
 * Applies the filters after a transfer to `ip`, and sends the packets for a change of PacketEn.
 * `name_target` lets a TIP.PGD carry `ip`. Returns whether PacketEn was set and still is, in which
 * case the caller sends the transfer's own packet.
 */
bool ptemu_trace_gate(struct ptemu_cpu *pt, uint64_t ip, bool name_target);

/* Periodic work, between two instructions, when pt->countdown has run out. `ip` runs next. */
void ptemu_trace_poll(struct ptemu_cpu *pt, uint64_t ip);
