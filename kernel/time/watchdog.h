/*
 * Turns a hang with interrupts on into a panic that shows where. It counts timer ticks, so time
 * asleep or with interrupts off is not held against anyone.
 */
#pragma once

#include "kernel/cpu/trap.h"

void watchdog_feed(void);

/* At each tick of the boot CPU. */
void watchdog_tick(const struct trap_frame *frame);
