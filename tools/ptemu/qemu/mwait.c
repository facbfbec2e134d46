#include "tools/ptemu/qemu/mwait.h"

#include <string.h>
#include <unistd.h>

#define EFLAGS_INTERRUPTS BIT(9)
#define BREAK_ON_MASKED_INTERRUPT BIT(0) /* in ECX */

enum { REQUEST_INTERRUPT = 0x2, REQUEST_SMI = 0x40, REQUEST_NMI = 0x200, POLL_MICROSECONDS = 500 };

void mwait_monitor(struct vcpu *vcpu, uint64_t address)
{
    vcpu->mwait.address = address - address % PTEMU_MONITOR_BYTES;
    vcpu_load(vcpu, vcpu->mwait.address, vcpu->mwait.line, PTEMU_MONITOR_BYTES, false);
    vcpu->mwait.armed = true;
}

static void end_wait(struct vcpu *vcpu)
{
    vcpu->mwait.armed = vcpu->mwait.waiting = false;
    if (vcpu->pt.idle.state != PTEMU_C0)
        ptemu_idle_leave(&vcpu->pt);
}

/* The C-state begins at the second pass, so an interrupt that is already pending prevents it. */
bool mwait_poll(struct vcpu *vcpu, uint64_t next_ip)
{
    struct vcpu_mwait *mwait = &vcpu->mwait;
    uint8_t line[PTEMU_MONITOR_BYTES];

    if (mwait->armed)
        vcpu_load(vcpu, mwait->address, line, sizeof(line), false);
    if (!mwait->armed || memcmp(line, mwait->line, sizeof(line)) != 0) {
        end_wait(vcpu);
        return true;
    }
    if (mwait->waiting) {
        if (vcpu->pt.idle.state == PTEMU_C0)
            ptemu_idle_enter(&vcpu->pt, vcpu->regs[RAX]);
        usleep(POLL_MICROSECONDS);
    }
    mwait->waiting = true;
    mwait->ip = vcpu->env->eip;
    mwait->next_ip = next_ip;
    return false;
}

void mwait_interrupt(struct vcpu *vcpu, int requests)
{
    struct qemu_env *env = vcpu->env;
    bool takes_interrupts =
        env->eflags & EFLAGS_INTERRUPTS || vcpu->regs[RCX] & BREAK_ON_MASKED_INTERRUPT;

    if (!vcpu->mwait.waiting)
        return;
    if (env->eip != vcpu->mwait.ip) { /* INIT has taken the CPU away */
        end_wait(vcpu);
    } else if (requests &
               (REQUEST_NMI | REQUEST_SMI | (takes_interrupts ? REQUEST_INTERRUPT : 0))) {
        end_wait(vcpu);
        env->eip = vcpu->mwait.next_ip;
    }
}
