/*
 * Consoles. The log goes into a ring, and each console follows at its own position, so one that
 * registers late or sleeps for a while still shows every line.
 */
#pragma once

#include "kernel/lib/slice.h"

struct console {
    void (*put)(struct console *console, char c);
    /* Optional: waits until everything has left the device. */
    void (*drain)(struct console *console);
    /*
     * Sets the device up after it lost power; false if it does not answer yet. It runs at the wake
     * and again after firmware's _WAK. Without this, a console ends at the first wake.
     */
    bool (*resume)(struct console *console);
    /* Optional: shows the run's verdict so that it can be read from afar. */
    void (*announce)(struct console *console, const char *word);

    struct console *next;
    uint64_t position;
    bool lost;
};

/* Joins the syscore chain. Call it first, so that consoles are the last to stop. */
void console_init(void);
void console_register(struct console *console);

/* `record` gets each line at once, even while the consoles sleep. NULL removes it. */
void console_set_recorder(void (*record)(struct slice line));

/* `line` has no line end. */
void console_write_line(struct slice line);
void console_announce(const char *word);
void console_drain(void);

/* Whether any console will still work after S3. */
bool console_survives_sleep(void);

/* For a panic: output works from here on, whoever holds the lock and even in mid-sleep. */
void console_seize(void);
