/* The only program in the guest of `ptwake linux`. It measures, and the host judges. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* main.c: tells the host why the kernel cannot be judged. `config` may be "". */
__attribute__((noreturn)) void give_up(const char *config, const char *what);
void require(bool holds, const char *what);
void sleep_in_s3(void);

struct recording {
    unsigned pmu;
    unsigned pages;      /* of the AUX buffer */
    unsigned per_thread; /* else it traces the whole CPU */
    unsigned snapshot;   /* with AUX samples; else normal mode */
    unsigned sleeps;
};

struct decoded {
    int error;      /* libipt's, or 0 */
    unsigned calls; /* of the function that was looked for */
};

enum { FINAL_CALLS = 100 };

/* record.c: laps the buffer, sleeps if asked to, and then makes FINAL_CALLS traced calls. */
struct decoded record(const struct recording *how, unsigned *samples);

/* decode.c: follows a trace of this program from its first PSB. */
struct decoded decode(uint8_t *trace, size_t size, void (*function)(void));
