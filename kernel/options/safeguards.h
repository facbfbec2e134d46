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
    X(SAFEGUARD_SHUTDOWN, "shutdown", "at shutdown, stop the trace on every CPU") \
    X(SAFEGUARD_CRASH_STOP, "crash-stop", "in a panic, stop each CPU's trace and update its AUX head") \
    X(SAFEGUARD_CRASH_READS_CTL, "crash-reads-ctl", "the crash stop goes by the register, not by its software copy") \
    X(SAFEGUARD_CRASH_KEEPS_HEAD, "crash-keeps-head", "the crash stop reads no position from output registers that a start has yet to write") \
    X(SAFEGUARD_APIC_DOWN, "apic-down", "until the APIC is restored, irq_work is queued with no interrupt") \
    X(SAFEGUARD_COUNTER_RESTART, "counter-restart", "stop the cycles counter before the sleep and program it again after") \
    X(SAFEGUARD_DS_AREA, "ds-area", "put IA32_DS_AREA back after the wake") \
    X(SAFEGUARD_THROTTLE, "throttle", "stop a group that samples too fast, until the next tick")
/* clang-format on */

enum safeguard { SAFEGUARDS(AS_ENUM) };
