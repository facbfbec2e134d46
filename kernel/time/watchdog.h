/*
 * Turns a hang with interrupts on into a panic that shows where. It counts timer ticks, so time
 * asleep or with interrupts off is not held against anyone.
 */
#pragma once

#include "kernel/cpu/trap.h"

/* The rate at which the timer's driver raises VECTOR_TICK. */
enum { TICKS_PER_SECOND = 100 };

void watchdog_init(void);
void watchdog_feed(void);
