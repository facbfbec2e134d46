/* 16550 serial ports, as consoles. */
#pragma once

#include "kernel/lib/base.h"

/* Registers the port, with 8 data bits, no parity and 1 stop bit. False if none answers there. */
bool serial_console_add(uint16_t port, unsigned baud);
