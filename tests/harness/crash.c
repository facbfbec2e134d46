#include "tests/harness/crash.h"

#include "kernel/cpu/x86.h"
#include "kernel/options/options.h"

/* Not inlined, so that a backtrace names them. */
static __attribute__((noinline)) void spin_for_ever(void)
{
    for (;;)
        cpu_relax();
}

static __attribute__((noinline)) void write_bad_pointer(void)
{
    *(volatile char *)PAGE_SIZE = 0;
}

static __attribute__((noinline)) void overflow_stack(void)
{
    __asm__ volatile("1: push %rax; jmp 1b");
}

void crash_if_injected(void)
{
    INJECT(INJECT_HANG, spin_for_ever());
    INJECT(INJECT_SILENT_HANG, cpu_halt());
    INJECT(INJECT_TRIPLE_FAULT, cpu_triple_fault());
    INJECT(INJECT_BAD_POINTER, write_bad_pointer());
    INJECT(INJECT_STACK_OVERFLOW, overflow_stack());
}
