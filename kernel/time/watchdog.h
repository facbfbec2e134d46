/*
 * Turns a hang with interrupts on into a panic that shows where. It counts timer ticks, so time
 * asleep or with interrupts off is not held against anyone.
 */
#pragma once

#include "kernel/cpu/trap.h"

void watchdog_feed(void);

/* If set, it is called at each feeding and each tick, so that it stops when both do. */
extern void (*watchdog_feed_hardware)(void);

/* At each tick of the boot CPU. */
void watchdog_tick(const struct trap_frame *frame);
