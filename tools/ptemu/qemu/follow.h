/* Tells the model what each CPU executes: blocks, early exits, exceptions and interrupts. */
#pragma once

#include "tools/ptemu/qemu/vcpu.h"

/* Hooks the events of every CPU of this one's class. Call it once, before any runs. */
void follow_events(const struct vcpu *vcpu);

/* Makes a block report itself, if any CPU may be tracing or counting. */
void follow_block(struct qemu_tb *tb);

/* Call it when the model may have begun to watch this CPU, before the CPU runs another block. */
void follow_cpu(struct vcpu *vcpu);

/* QEMU has discarded every translation. */
void follow_flushed(void);
