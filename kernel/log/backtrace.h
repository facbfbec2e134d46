/* Names for code addresses, and a walk up the frame pointers. */
#pragma once

#include "kernel/lib/text.h"

/* "function+0x1c", or the bare address outside the kernel's code. */
void text_add_symbol(struct text *text, uintptr_t address);

void log_backtrace(uintptr_t instruction, uintptr_t frame_pointer);
