#include "tools/ptemu/model/idle.h"

#include <sys/param.h>

#include "tools/ptemu/model/log.h"
#include "tools/ptemu/model/machine.h"
#include "tools/ptemu/model/output.h"
#include "tools/ptemu/model/packet.h"

#define HINT_STATE BITS(7, 4)

bool ptemu_idle_concerns(const struct ptemu_cpu *pt, uint32_t msr)
{
    return pt->machine->options.c_states && msr >= MSR_CORE_C3_RESIDENCY &&
           msr <= MSR_CORE_C7_RESIDENCY;
}

uint64_t ptemu_idle_read(const struct ptemu_cpu *pt, uint32_t msr)
{
    return pt->idle.residency[PTEMU_C3 + msr - MSR_CORE_C3_RESIDENCY];
}

/* A core goes no deeper than C7: the states below it are the package's. */
static enum ptemu_c_state state_for(const struct ptemu_cpu *pt, uint32_t hint)
{
    unsigned state = field(hint, HINT_STATE);

    if (state == field(HINT_STATE, HINT_STATE) || ptemu_has_fault(pt, PTEMU_IDLE_DEMOTED))
        return PTEMU_C1;
    return MIN(PTEMU_C1 + state, PTEMU_C7);
}

void ptemu_idle_enter(struct ptemu_cpu *pt, uint32_t hint)
{
    pt->idle.state = state_for(pt, hint);
    pt->idle.since = ptemu_tsc(pt);
    if (pt->idle.state > PTEMU_C1 && pt->trigger_en) {
        ptemu_packet_flush_tnt(pt);
        ptemu_output_flush(pt);
    }
    if (pt->idle.state >= PTEMU_C6 && ptemu_has_fault(pt, PTEMU_IDLE_LOSES_STATE)) {
        ptemu_machine_lose_trace(pt);
        ptemu_log(pt->machine, "lost cpu=%u", pt->index);
    }
}

void ptemu_idle_leave(struct ptemu_cpu *pt)
{
    pt->idle.residency[pt->idle.state] += ptemu_tsc(pt) - pt->idle.since;
    if (pt->idle.state > PTEMU_C1 && pt->trigger_en)
        ptemu_packet_time(pt);
    pt->idle.state = PTEMU_C0;
}
