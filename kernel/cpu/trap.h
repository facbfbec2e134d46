/* Exceptions, NMIs and interrupts. */
#pragma once

#include "kernel/lib/base.h"

enum vector {
    VECTOR_NMI = 2,
    VECTOR_DOUBLE_FAULT = 8,
    VECTOR_PAGE_FAULT = 14,
    VECTOR_MACHINE_CHECK = 18,
    VECTOR_FIRST_IRQ = 0x20,
    VECTOR_LEGACY_PIC = 0x20, /* 16 vectors, all masked; only spurious ones arrive */
    VECTOR_RTC = 0x30,
    VECTOR_TICK = 0xec,
    VECTOR_IRQ_WORK = 0xf6,
    VECTOR_CALL = 0xfb,
    VECTOR_RESCHEDULE = 0xfd,
    VECTOR_SPURIOUS = 0xff,
    VECTORS = 256,
};

/* As trap_entry.asm and the CPU push it. */
struct trap_frame {
    uint64_t r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax;
    uint64_t vector, error_code;
    uint64_t rip, cs, rflags, rsp, ss;
};

/* What the kernel needs from the driver of the calling CPU's interrupt controller. */
struct irq_controller {
    void (*acknowledge)(unsigned vector);
    void (*send_self)(unsigned vector);
    /* VECTOR_NMI sends an NMI. */
    void (*send)(uint32_t apic_id, unsigned vector);
    /* INIT, after which that CPU waits; and the start-up interrupt that sends it to `page`. */
    void (*reset_cpu)(uint32_t apic_id);
    void (*start_cpu)(uint32_t apic_id, phys_t page);
    /* Raises VECTOR_TICK once, after about `ns`, in place of any earlier request. */
    void (*arm_timer)(uint64_t ns);
};

extern const struct irq_controller *irq_controller;

/* What processes add to the handling of traps. It is set before anything runs in ring 3. */
struct user_trap_ops {
    /* False if the exception is no process's. It does not return for one that ends a thread. */
    bool (*handle_exception)(const struct trap_frame *frame);
    /* The last step of an interrupt that came from ring 3. */
    void (*return_from_interrupt)(void);
};

extern const struct user_trap_ops *user_traps;

/* The handler runs with interrupts off, after the interrupt was acknowledged. */
void irq_set_handler(unsigned vector, void (*handler)(struct trap_frame *frame));

/* NMIs merge, so at each one all handlers run, oldest first, and look for work of their own. */
struct nmi_handler {
    void (*run)(struct trap_frame *frame);
    struct nmi_handler *next;
};

void nmi_add_handler(struct nmi_handler *handler);
void nmi_remove_handler(struct nmi_handler *handler);

void trap_build_idt(void);
void trap_load_idt(void);
