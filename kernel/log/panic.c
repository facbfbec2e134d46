#include "kernel/log/panic.h"

#include "kernel/cpu/smp.h"
#include "kernel/log/backtrace.h"
#include "kernel/log/console.h"
#include "kernel/log/log.h"
#include "kernel/sched/thread.h"
#include "kernel/time/clock.h"

const struct panic_ops *panic_ops;

static struct cpu *panicking_cpu;
static PER_CPU uintptr_t stopped_at;

/* Only once, since it may itself be what panics. */
static void stop_hardware(void)
{
    static PER_CPU bool tried;

    if (panic_ops && !__atomic_test_and_set(this_cpu_ptr(&tried), __ATOMIC_RELAXED))
        panic_ops->stop_hardware();
}

static NORETURN void stop(uintptr_t instruction)
{
    *this_cpu_ptr(&stopped_at) = instruction;
    stop_hardware();
    store_release(this_cpu()->state, CPU_OFFLINE);
    cpu_halt();
}

void panic_stop_if_asked(const struct trap_frame *frame)
{
    if (load_acquire(panicking_cpu) && panicking_cpu != this_cpu())
        stop(frame->rip);
}

/* A CPU that does not answer is marked offline too, so that no shutdown callback waits for it. */
static void stop_other_cpus(void)
{
    struct deadline deadline = deadline_in(SECOND);

    for_each_online_cpu (index)
        if (cpu_at(index) != this_cpu())
            smp_interrupt(index, VECTOR_NMI);
    for_each_cpu (index) {
        if (cpu_at(index) == this_cpu())
            continue;
        while (cpu_is_online(index) && !deadline_passed(deadline))
            cpu_relax();
        store_release(cpu_at(index)->state, CPU_OFFLINE);
    }
}

static void log_busy_cpus(void)
{
    for_each_cpu (index) {
        const struct cpu *cpu = cpu_at(index);
        uintptr_t instruction = *per_cpu_ptr(&stopped_at, cpu);
        struct text place = TEXT(128);

        if (cpu == this_cpu()) {
            log_note("cpu %u, thread %s: the panic is here", index, cpu->thread->name);
        } else if (instruction && cpu->thread->priority != PRIORITY_IDLE) {
            text_add_symbol(&place, instruction);
            log_note("cpu %u, thread %s: stopped in %s", index, cpu->thread->name, place.data);
        }
    }
}

static NORETURN void end(bool nested)
{
    if (panic_ops)
        panic_ops->end_run(nested);
    cpu_halt();
}

static void begin(const char *message)
{
    static unsigned depth;

    irq_disable();
    if (!compare_and_swap(panicking_cpu, NULL, this_cpu()) && panicking_cpu != this_cpu())
        stop((uintptr_t)__builtin_return_address(0));
    preempt_disable();
    /* A second panic still gets its line out; a third is the console itself failing. */
    if (++depth > 2)
        cpu_halt();
    stop_hardware(); /* first, so that the trace ends near the cause */
    stop_other_cpus();
    if (console_seize())
        panic_ops->resume_consoles();
    log_note("panic: %s", message);
    if (depth > 1)
        end(true);
    if (cpu_count() > 1)
        log_busy_cpus();
}

static NORETURN void finish(const char *message)
{
    log_line("Bail out! %s", message);
    end(false);
}

void panic(const char *format, ...)
{
    struct text message = TEXT(256);

    text_add_caller_args(&message, format);
    begin(message.data);
    log_backtrace((uintptr_t)panic, (uintptr_t)__builtin_frame_address(0));
    finish(message.data);
}

void panic_in(const struct trap_frame *f, const char *message)
{
    begin(message);
    log_note("RIP %016lx RSP %016lx RFLAGS %08lx CS %04lx SS %04lx", f->rip, f->rsp, f->rflags,
             f->cs, f->ss);
    log_note("RAX %016lx RBX %016lx RCX %016lx", f->rax, f->rbx, f->rcx);
    log_note("RDX %016lx RSI %016lx RDI %016lx", f->rdx, f->rsi, f->rdi);
    log_note("RBP %016lx R8  %016lx R9  %016lx", f->rbp, f->r8, f->r9);
    log_note("R10 %016lx R11 %016lx R12 %016lx", f->r10, f->r11, f->r12);
    log_note("R13 %016lx R14 %016lx R15 %016lx", f->r13, f->r14, f->r15);
    log_note("CR0 %08lx CR2 %016lx CR3 %016lx CR4 %08lx", read_cr0(), read_cr2(), read_cr3(),
             read_cr4());
    log_backtrace(f->rip, f->rbp);
    finish(message);
}

void panic_exception(const struct trap_frame *frame)
{
    static const char *const names[VECTOR_FIRST_IRQ] = {
        [0] = "divide error",         [1] = "debug trap",
        [3] = "breakpoint",           [6] = "invalid opcode",
        [7] = "device not available", [8] = "double fault",
        [10] = "invalid TSS",         [11] = "segment not present",
        [12] = "stack fault",         [13] = "general protection fault",
        [14] = "page fault",          [16] = "x87 error",
        [17] = "alignment check",     [18] = "machine check",
        [19] = "SIMD error",
    };
    const char *name = names[frame->vector];
    struct text message = TEXT(256);

    text_add(&message, "%s (vector %lu, error code %#lx) in ", name ? name : "exception",
             frame->vector, frame->error_code);
    text_add_symbol(&message, frame->rip);
    panic_in(frame, message.data);
}
