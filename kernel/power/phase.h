/* Where in a run, and in a sleep, the machine is: for POST codes, timing and reports of a hang. */
#pragma once

#include "kernel/lib/base.h"

/* The name of each, and its code on port 0x80. boot/trampoline.asm writes 0x30 to 0x32 itself. */
/* clang-format off */
#define PHASES(X) \
    X(BOOT, 0x10, "boot") \
    X(AWAKE, 0x11, "awake") \
    X(FREEZE, 0x20, "freeze") \
    X(DEVICES_SUSPEND, 0x21, "devices-suspend") \
    X(FIRMWARE_PREPARE, 0x22, "firmware-prepare") \
    X(CPUS_OFFLINE, 0x23, "cpus-offline") \
    X(SYSCORE_SUSPEND, 0x24, "syscore-suspend") \
    X(ASLEEP, 0x25, "asleep") \
    X(ANNOUNCED_RESET, 0x26, "announced-reset") \
    X(POWER_OFF, 0x27, "power-off") \
    X(EARLY_RESTORE, 0x33, "early-restore") \
    X(SYSCORE_RESUME, 0x34, "syscore-resume") \
    X(CPUS_ONLINE, 0x35, "cpus-online") \
    X(FIRMWARE_FINISH, 0x36, "firmware-finish") \
    X(DEVICES_RESUME, 0x37, "devices-resume") \
    X(THAW, 0x38, "thaw") \
    X(FINISHED, 0x40, "finished")
/* clang-format on */

#define PHASE_AS_ENUM(id, code, name) PHASE_##id = (code),
enum phase { PHASES(PHASE_AS_ENUM) };

/* `entered` may run with interrupts off and every driver suspended, and must be short. */
struct phase_observer {
    void (*entered)(enum phase phase);
    struct phase_observer *next;
};

void phase_observe(struct phase_observer *observer);
void phase_enter(enum phase phase);

static inline const char *phase_name(unsigned code)
{
#define PHASE_AS_CASE(id, code, name) \
    case code:                        \
        return name;
    switch (code) {
        PHASES(PHASE_AS_CASE)
    default:
        return "unknown";
    }
}
