#include "kernel/log/backtrace.h"

#include "kernel/cpu/fault.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"

enum { MAX_FRAMES = 32 };

/* Sorted by address. The build makes it from a first link, with mk/symbols.awk. */
extern const struct symbol {
    uintptr_t address;
    const char *name;
} symbols_start[], symbols_end[];

void text_add_symbol(struct text *text, uintptr_t address)
{
    const struct symbol *next = symbols_start;

    while (next < symbols_end && next->address <= address)
        next++;
    if (next == symbols_start || address >= (uintptr_t)text_end)
        text_add(text, "%#lx", address);
    else
        text_add(text, "%s+%#lx", next[-1].name, address - next[-1].address);
}

void log_backtrace(uintptr_t instruction, uintptr_t frame_pointer)
{
    log_note("backtrace:");
    for (int depth = 0; depth < MAX_FRAMES; depth++) {
        struct text name = TEXT(128);

        text_add_symbol(&name, instruction);
        log_note("  %016lx %s", instruction, name.data);
        if (!frame_pointer || try_peek(frame_pointer + 8, &instruction) != NO_FAULT ||
            try_peek(frame_pointer, &frame_pointer) != NO_FAULT || !instruction)
            return;
        instruction--; /* inside the call, which may be its function's last instruction */
    }
}
