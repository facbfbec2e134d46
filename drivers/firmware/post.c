#include "drivers/firmware/post.h"

#include "kernel/cpu/trampoline.h"
#include "kernel/cpu/x86.h"
#include "kernel/mm/layout.h"
#include "kernel/power/phase.h"

enum { POST_PORT = 0x80 };

/* Where boot/trampoline.asm has `post_codes`. It is set only for a wake, not to start a CPU. */
enum { TRAMPOLINE_POST_OFFSET = 2 };

static void at_phase(enum phase phase)
{
    outb(POST_PORT, phase);
    if (phase == PHASE_SYSCORE_SUSPEND && trampoline_address())
        *(uint8_t *)phys_to_virt(trampoline_address() + TRAMPOLINE_POST_OFFSET) = true;
}

void post_codes_init(void)
{
    static struct phase_observer observer = {.entered = at_phase};

    at_phase(PHASE_BOOT);
    phase_observe(&observer);
}
