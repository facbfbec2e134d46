/* The stream's own lock, which is recursive, also guards each CPU's list of ranges. */
#include "tools/ptemu/model/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/param.h>

void ptemu_log(const struct ptemu_machine *machine, const char *format, ...)
{
    va_list arguments;

    if (!machine->log)
        return;
    va_start(arguments, format);
    flockfile(machine->log);
    vfprintf(machine->log, format, arguments);
    fputc('\n', machine->log);
    funlockfile(machine->log);
    va_end(arguments);
}

void ptemu_log_note_write(struct ptemu_cpu *pt, uint64_t start, uint64_t size)
{
    struct ptemu_range merged = {start, start + size};
    unsigned kept = 0;

    if (!pt->machine->log)
        return;
    flockfile(pt->machine->log);
    for (unsigned i = 0; i < pt->written_count; i++) {
        struct ptemu_range old = pt->written[i];

        if (old.start <= merged.end && merged.start <= old.end)
            merged = (struct ptemu_range){MIN(old.start, merged.start), MAX(old.end, merged.end)};
        else
            pt->written[kept++] = old;
    }
    pt->written_count = kept;
    if (kept == PTEMU_LOG_RANGES)
        ptemu_log_writes(pt);
    pt->written[pt->written_count++] = merged;
    funlockfile(pt->machine->log);
}

void ptemu_log_writes(struct ptemu_cpu *pt)
{
    if (!pt->machine->log)
        return;
    flockfile(pt->machine->log);
    for (unsigned i = 0; i < pt->written_count; i++)
        ptemu_log(pt->machine, "write cpu=%u start=0x%" PRIx64 " size=0x%" PRIx64, pt->index,
                  pt->written[i].start, pt->written[i].end - pt->written[i].start);
    pt->written_count = 0;
    funlockfile(pt->machine->log);
}

void ptemu_log_flush(const struct ptemu_machine *machine)
{
    if (machine->log)
        fflush(machine->log);
}
