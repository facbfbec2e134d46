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

void console_register(struct console *console);

/* `record` gets each line at once, even while the consoles sleep. NULL removes it. */
void console_set_recorder(void (*record)(struct slice line));

/* `line` has no line end. */
void console_write_line(struct slice line);
void console_announce(const char *word);
void console_drain(void);

/* Whether any console will still work after S3. */
bool console_survives_sleep(void);

/* Lines wait in the ring from suspend to resume. A loss of power ends consoles with no `resume`. */
bool console_suspend(void);
void console_lose_power(void);
void console_resume(void);

/* For a panic: breaks the lock, whoever holds it. Returns whether the consoles are suspended. */
bool console_seize(void);
