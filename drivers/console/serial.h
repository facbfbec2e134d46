/* 16550 serial ports, as consoles: 8 data bits, no parity, 1 stop bit, no flow control. */
#pragma once

#include "kernel/options/console_spec.h"

/* Firmware's speed is kept only if it has set one. */
enum serial_speed { SPEED_OF_OPTIONS, SPEED_OF_FIRMWARE };

/* False if no 16550 answers there. Any place but an I/O port needs the page tables. */
bool serial_console_add(struct serial_place place, enum serial_speed speed);

/* Logs where each console is. */
void serial_log_consoles(void);

/* As `console=` takes it. */
void text_add_serial_place(struct text *text, struct serial_place place);
