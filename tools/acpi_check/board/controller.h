/* A stand-in embedded controller. Like a real one it is slow, and loses a byte sent too early. */
#pragma once

#include "kernel/lib/base.h"

/* It starts as zeros. */
struct controller {
    uint8_t memory[256];
    unsigned events; /* that wait for a query */

    uint8_t command, address, output;
    unsigned bytes_taken, busy_reads;
    bool output_full;
};

uint8_t controller_status(struct controller *ec);
uint8_t controller_read(struct controller *ec);
void controller_command(struct controller *ec, uint8_t command);
void controller_write(struct controller *ec, uint8_t byte);
