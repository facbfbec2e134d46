/*
 * Consoles. The log goes into a ring, and each console follows at its own position, so one that
 * registers late or sleeps for a while still shows every line.
 */
#pragma once

#include "kernel/lib/base.h"

struct console {
    void (*put)(struct console *console, char c);
    /* Optional: waits until everything has left the device. */
    void (*drain)(struct console *console);
    /* Sets the device up after it lost power. Without this, a console ends at the first wake. */
    void (*resume)(struct console *console);

    struct console *next;
    uint64_t position;
    bool lost;
};

/* Joins the syscore chain. Call it first, so that consoles are the last to stop. */
void console_init(void);
void console_register(struct console *console);

void console_write(const char *text, size_t length);
void console_drain(void);

/* Whether any console will still work after S3. */
bool console_survives_sleep(void);

/* For a panic: output works from here on, whoever holds the lock and even in mid-sleep. */
void console_seize(void);
