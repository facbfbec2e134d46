/* Reaching into the current thread's address space. */
#pragma once

#include "kernel/options/options.h"
#include "kernel/user/abi.h"

/* Gives 0 if there is a word at `address`. Its page is then present, and stays so. */
static inline long user_check_word(uintptr_t address)
{
    if (address % sizeof(uint32_t) && !injected(INJECT_ANY_ALIGNMENT))
        return ERROR_MISALIGNED;
    if (address >= USER_END)
        return ERROR_BAD_ADDRESS;
    /* As MAY_FAULT in kernel/cpu/fixup.inc. */
    __asm__ goto("1: mov (%0), %%eax\n"
                 ".pushsection .fixups, \"a\"; .balign 8; .quad 1b, %l[bad]; .popsection"
                 :
                 : "r"(address)
                 : "rax"
                 : bad);
    return 0;
bad:
    return ERROR_BAD_ADDRESS;
}
