/* The parts of the suspend fix. `without=NAME` removes one, to show that it is needed. */
#pragma once

/* clang-format off */
#define SAFEGUARDS(X) \
    X(SYSCORE, "syscore", "stop the trace before the sleep and restart it after the wake") \
    X(SAVE_OFFSETS, "save-offsets", "in snapshot mode, read the output position before the sleep") \
    X(RECONFIGURE, "reconfigure", "restart by rewriting the output registers, not only TraceEn") \
    X(INVALIDATE, "invalidate", "forget the cached MSR values when the processor is restored")
/* clang-format on */

#define SAFEGUARD_AS_ENUM(id, name, help) SAFEGUARD_##id,
#define SAFEGUARD_AS_NAME(id, name, help) name "|"

enum safeguard { SAFEGUARDS(SAFEGUARD_AS_ENUM) };
#define SAFEGUARD_NAMES SAFEGUARDS(SAFEGUARD_AS_NAME)
