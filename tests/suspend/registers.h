/* The first witness: the trace registers, read straight from the CPU. */
#pragma once

#include "tests/harness/watch.h"

struct pt_registers {
    uint64_t ctl, status, base, mask_ptrs;
};

/* The output registers are exact only if TraceEn is clear. */
struct pt_registers registers_read(void);

/*
 * Clears TraceEn behind the driver's back, and gives exact registers with CTL as it was. Until
 * registers_thaw(), a witness can work without being traced. Interrupts must be off.
 */
struct pt_registers registers_freeze(void);
void registers_thaw(const struct pt_registers *frozen);

/*
 * Where in the watch's trace buffers, laid end to end, the next byte would go. False if the
 * registers lead anywhere else. It reads the tables itself, and only tables that it knows.
 */
bool registers_locate(const struct pt_registers *registers, const struct watch *watch, bool topa,
                      uint64_t *position);

bool registers_are_reset(const struct pt_registers *registers);
void registers_log(const char *when, const struct pt_registers *registers);
