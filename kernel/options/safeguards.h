/* The parts of the suspend fix. `without=NAME` removes one, to show that it is needed. */
#pragma once

/* clang-format off */
#define SAFEGUARDS(X) \
    X(SYSCORE, "syscore", "stop the trace before the sleep and restart it after the wake") \
    X(SAVE_OFFSETS, "save-offsets", "in snapshot mode, read the output position before the sleep") \
    X(RECONFIGURE, "reconfigure", "restart by rewriting the output registers, not only TraceEn") \
    X(INVALIDATE, "invalidate", "forget the cached MSR values when the processor is restored") \
    X(NMI_OFFSETS, "nmi-offsets", "until the MSRs are rewritten, an NMI uses the saved position") \
    X(IRQ_WORK_RESEND, "irq-work-resend", "at resume, raise again the irq_work that the APIC lost") \
    X(ACTIVE_ONLY, "active-only", "restart only an event that is still scheduled in") \
    X(START_ONCE, "start-once", "starting an event that already runs does nothing") \
    X(SHUTDOWN, "shutdown", "at shutdown, stop the trace on every CPU")
/* clang-format on */

#define SAFEGUARD_AS_ENUM(id, name, help) SAFEGUARD_##id,
#define SAFEGUARD_AS_NAME(id, name, help) name "|"

enum safeguard { SAFEGUARDS(SAFEGUARD_AS_ENUM) };
#define SAFEGUARD_NAMES SAFEGUARDS(SAFEGUARD_AS_NAME)
