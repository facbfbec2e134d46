/* The parts of the suspend fix. `without=NAME` removes one, to show that it is needed. */
#pragma once

#include "kernel/options/words.h"

/* clang-format off */
#define SAFEGUARDS(X) \
    X(SAFEGUARD_SYSCORE, "syscore", "stop the trace before the sleep and restart it after the wake") \
    X(SAFEGUARD_SAVE_OFFSETS, "save-offsets", "in snapshot mode, read the output position before the sleep") \
    X(SAFEGUARD_RECONFIGURE, "reconfigure", "restart by rewriting the output registers, not only TraceEn") \
    X(SAFEGUARD_INVALIDATE, "invalidate", "forget the cached MSR values when the processor is restored") \
    X(SAFEGUARD_NMI_OFFSETS, "nmi-offsets", "until the MSRs are rewritten, an NMI uses the saved position") \
    X(SAFEGUARD_IRQ_WORK_RESEND, "irq-work-resend", "at resume, raise again the irq_work that the APIC lost") \
    X(SAFEGUARD_ACTIVE_ONLY, "active-only", "restart only an event that is still scheduled in") \
    X(SAFEGUARD_START_ONCE, "start-once", "starting an event that already runs does nothing") \
    X(SAFEGUARD_SHUTDOWN, "shutdown", "at shutdown, stop the trace on every CPU")
/* clang-format on */

enum safeguard { SAFEGUARDS(AS_ENUM) };
