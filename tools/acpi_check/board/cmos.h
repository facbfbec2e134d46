/*
 * A stand-in RTC, which shows midnight at time 0. Like Intel's it has a day alarm in register D,
 * and drops a write to the alarm during an update.
 */
#pragma once

#include "kernel/lib/base.h"

enum { CMOS_FIRST_PORT = 0x70, CMOS_PORTS = 4 };
enum { CMOS_A = 0x0a, CMOS_B, CMOS_C, CMOS_D };

extern uint8_t cmos_bytes[256];

uint8_t cmos_in(uint16_t port);
void cmos_out(uint16_t port, uint8_t value);

/* Moves the board's clock on to the alarm. False if that is off, or would not ring within a day. */
bool cmos_await_alarm(void);
