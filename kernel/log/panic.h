/* The end of a run that cannot go on: a message, a backtrace, and exit status 3. */
#pragma once

#include "kernel/cpu/trap.h"

/* What a panic needs from the sleep and shutdown code. It is set before there is a console. */
struct panic_ops {
    void (*stop_hardware)(void); /* on each CPU, the others in an NMI */
    void (*resume_consoles)(void);
    /* `nested`: the panic came during an earlier one, so do as little as possible. */
    void (*end_run)(bool nested);
};

extern const struct panic_ops *panic_ops;

NORETURN void panic(const char *format, ...) PRINTF_LIKE(1);

/* With the registers and the backtrace of the code that `frame` interrupted. */
NORETURN void panic_in(const struct trap_frame *frame, const char *message);
NORETURN void panic_exception(const struct trap_frame *frame);

/* For every NMI: halts the calling CPU if another is in a panic. */
void panic_stop_if_asked(const struct trap_frame *frame);
