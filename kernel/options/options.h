/* Boot options: the same words on a command line and in ptwake.cfg. table.h lists them. */
#pragma once

#include "kernel/lib/slice.h"
#include "kernel/lib/text.h"
#include "kernel/options/injections.h"
#include "kernel/options/safeguards.h"

enum { OPTION_VALUE_MAX = 512, OPTION_ERROR_MAX = 768, CYCLES_MAX = 1000000 };

struct options {
#define NUMBER(name, ...) uint64_t name;
#define CHOICE(name, ...) unsigned name;
#define SET(name, ...) uint64_t name;
#define STRING(name, ...) char name[OPTION_VALUE_MAX + 1];
#include "kernel/options/table.h"
#undef NUMBER
#undef CHOICE
#undef SET
#undef STRING
};

extern struct options options;

static inline bool safeguard_on(enum safeguard safeguard)
{
    return !(options.without & BIT(safeguard));
}

static inline bool injected(enum injection injection)
{
    uint64_t chosen = injection <= LAST_OF_INJECT         ? options.inject
                      : injection <= LAST_OF_INJECT_SCHED ? options.inject_sched
                                                          : options.inject_futex;

    return __builtin_expect((chosen & BIT(injection % 64)) != 0, 0);
}

/* Where the fault is chosen, the statement runs. The code round it is the correct code. */
#define INJECT(injection, statement) \
    do {                             \
        if (injected(injection)) {   \
            statement;               \
        }                            \
    } while (0)

static inline bool feature_on(enum feature feature)
{
    return !(options.disable & BIT(feature));
}

/* With duration= alone, only the time ends a soak. */
static inline uint64_t last_soak_cycle_of(const struct options *given)
{
    return given->duration && given->cycles == 1 ? CYCLES_MAX : given->cycles;
}

static inline uint64_t last_soak_cycle(void)
{
    return last_soak_cycle_of(&options);
}

void options_set_defaults(struct options *into);

/* Sets one option from lower-case text. On failure it changes nothing, and explains in `error`. */
bool options_set(struct options *into, struct slice name, struct slice value, struct text *error);

/* Whether the option of that name differs from its default. */
bool options_is_changed(const struct options *from, struct slice name);

/* Adds "name=value" for each option that differs from its default, in words that parse again. */
void options_format_changed(const struct options *from, struct text *text);

/* Adds "name<TAB>help" for the option at `index`. False past the last one. */
bool options_format_help(size_t index, struct text *text);
