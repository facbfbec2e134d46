#include "kernel/cpu/trap.h"

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/msr.h"
#include "kernel/log/panic.h"
#include "kernel/sched/preempt.h"

enum { TRAP_STUB_SIZE = 16, INTERRUPT_GATE = 0x8e };

struct gate {
    uint16_t offset_low, selector;
    uint8_t ist, type;
    uint16_t offset_middle;
    uint32_t offset_high, reserved;
};

/* Made by MAY_FAULT in fixup.inc. */
struct fixup {
    uint64_t instruction, continuation;
};

extern const char trap_stubs[];
extern const struct fixup fixups_start[], fixups_end[];

const struct irq_controller *irq_controller;
const struct user_trap_ops *user_traps;

static struct gate idt[VECTORS];
static void (*irq_handlers[VECTORS])(struct trap_frame *frame);
static struct nmi_handler *nmi_handlers;

void trap_build_idt(void)
{
    for (size_t vector = 0; vector < VECTORS; vector++) {
        uintptr_t stub = (uintptr_t)trap_stubs + vector * TRAP_STUB_SIZE;

        idt[vector] = (struct gate){
            .offset_low = (uint16_t)stub,
            .offset_middle = (uint16_t)(stub >> 16),
            .offset_high = stub >> 32,
            .selector = SELECTOR_CODE,
            .type = INTERRUPT_GATE,
        };
    }
    idt[VECTOR_DOUBLE_FAULT].ist = STACK_DOUBLE_FAULT + 1;
    idt[VECTOR_NMI].ist = STACK_NMI + 1;
    idt[VECTOR_MACHINE_CHECK].ist = STACK_MACHINE_CHECK + 1;
}

void trap_load_idt(void)
{
    load_idt((struct table_pointer){sizeof(idt) - 1, (uintptr_t)idt});
}

void irq_set_handler(unsigned vector, void (*handler)(struct trap_frame *frame))
{
    irq_handlers[vector] = handler;
}

void nmi_add_handler(struct nmi_handler *handler)
{
    struct nmi_handler **link = &nmi_handlers;

    while (*link)
        link = &(*link)->next;
    handler->next = NULL;
    store_release(*link, handler);
}

void nmi_remove_handler(struct nmi_handler *handler)
{
    for (struct nmi_handler **link = &nmi_handlers; *link; link = &(*link)->next)
        if (*link == handler) {
            __atomic_store_n(link, handler->next, __ATOMIC_RELEASE);
            return;
        }
}

static bool fix_up(struct trap_frame *frame)
{
    for (const struct fixup *fixup = fixups_start; fixup < fixups_end; fixup++)
        if (fixup->instruction == frame->rip) {
            frame->rax = FAULT(frame->vector, frame->error_code);
            frame->rip = fixup->continuation;
            return true;
        }
    return false;
}

static void handle_exception(struct trap_frame *frame)
{
    if (frame->vector == VECTOR_MACHINE_CHECK || frame->vector == VECTOR_DOUBLE_FAULT)
        panic_exception(frame);
    if (user_traps && user_traps->handle_exception(frame))
        return;
    if (!fix_up(frame))
        panic_exception(frame);
}

/* Called by trap_entry.asm. An interrupt with no handler is one that firmware left pending. */
void trap_dispatch(struct trap_frame *frame)
{
    unsigned vector = frame->vector;

    if (vector >= VECTOR_FIRST_IRQ) {
        irq_controller->acknowledge(vector);
        if (irq_handlers[vector])
            irq_handlers[vector](frame);
        if (frame->rflags & RFLAGS_IF)
            preempt_after_interrupt();
        if (frame->cs & SELECTOR_RING3)
            user_traps->return_from_interrupt();
    } else if (vector == VECTOR_NMI) {
        panic_stop_if_asked(frame);
        for (struct nmi_handler *handler = nmi_handlers; handler; handler = handler->next)
            handler->run(frame);
    } else {
        handle_exception(frame);
    }
}
