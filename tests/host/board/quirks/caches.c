/* QEMU has no caches, so this tells what a real one would lose: what was stored after WBINVD. */
#include <stdio.h>
#include <sys/param.h>

#include "tests/host/board/quirks/quirks.h"

enum { READS_AND_WRITES = 3 };

void qemu_plugin_register_vcpu_mem_cb(struct qemu_insn *insn,
                                      void (*callback)(unsigned cpu, uint32_t access,
                                                       uint64_t address, void *data),
                                      int needs, int accesses, void *data);
bool qemu_plugin_mem_is_store(uint32_t access);

/* From the lowest address that was stored to, to the highest. */
static struct span {
    uint64_t start, end;
} since_flush[CPUS_MAX], before_flush[CPUS_MAX];

static void on_access(unsigned cpu, uint32_t access, uint64_t address, void *unused)
{
    struct span *span = &since_flush[cpu];

    (void)unused;
    if (qemu_plugin_mem_is_store(access))
        *span = (struct span){span->end ? MIN(span->start, address) : address,
                              MAX(span->end, address + 1)};
}

static void on_flush(unsigned cpu, void *unused)
{
    (void)unused;
    before_flush[cpu] = since_flush[cpu];
    since_flush[cpu] = (struct span){0};
}

void caches_watch(struct qemu_insn *insn, bool is_wbinvd)
{
    if (is_wbinvd)
        qemu.on_insn(insn, on_flush, NEEDS_NO_REGISTERS, NULL);
    else
        qemu_plugin_register_vcpu_mem_cb(insn, on_access, NEEDS_NO_REGISTERS, READS_AND_WRITES,
                                         NULL);
}

/* A line for each CPU: the size of the span before its last WBINVD, and of that after. */
void caches_report(const char *path)
{
    FILE *file = fopen(path, "a");

    for (int cpu = 0; file && cpu < CPUS_MAX && qemu.cpu(cpu); cpu++)
        fprintf(file, "%lu %lu\n", before_flush[cpu].end - before_flush[cpu].start,
                since_flush[cpu].end - since_flush[cpu].start);
    if (file)
        fclose(file);
}
