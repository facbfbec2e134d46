/* The write log, in the format of docs/reference/emulator.md. With no log these do nothing. */
#pragma once

#include "tools/ptemu/model/cpu.h"

/* Adds one record. */
__attribute__((format(printf, 2, 3))) void ptemu_log(const struct ptemu_machine *machine,
                                                     const char *format, ...);

/* Notes that the trace wrote to memory, for ptemu_log_writes(). */
void ptemu_log_note_write(struct ptemu_cpu *pt, uint64_t start, uint64_t size);

/* Adds a `write` record for each range noted since the last call. Any thread may call it. */
void ptemu_log_writes(struct ptemu_cpu *pt);

void ptemu_log_flush(const struct ptemu_machine *machine);
