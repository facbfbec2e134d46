#include "tests/suspend/registers.h"

#include "drivers/pt/registers.h"
#include "kernel/cpu/msr.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"

struct pt_registers registers_read(void)
{
    return (struct pt_registers){
        .ctl = msr_read(IA32_RTIT_CTL),
        .status = msr_read(IA32_RTIT_STATUS),
        .base = msr_read(IA32_RTIT_OUTPUT_BASE),
        .mask_ptrs = msr_read(IA32_RTIT_OUTPUT_MASK_PTRS),
    };
}

struct pt_registers registers_freeze(void)
{
    uint64_t ctl = msr_read(IA32_RTIT_CTL);

    if (ctl & RTIT_CTL_TRACE_EN)
        msr_write(IA32_RTIT_CTL, ctl & ~RTIT_CTL_TRACE_EN);

    struct pt_registers registers = registers_read();

    registers.ctl = ctl;
    return registers;
}

void registers_thaw(const struct pt_registers *frozen)
{
    if (frozen->ctl & RTIT_CTL_TRACE_EN)
        msr_write(IA32_RTIT_CTL, frozen->ctl);
}

/* The ToPA entry that the registers select, or 0. */
static uint64_t current_entry(const struct pt_registers *registers, const struct watch *watch)
{
    uint64_t index = rtit_topa_index(registers->mask_ptrs);

    for (size_t i = 0; i < watch->watched_count && index < TOPA_ENTRIES_PER_PAGE; i++)
        if (watch->watched[i].zone == ZONE_TABLE && watch->watched[i].span.start == registers->base)
            return ((const uint64_t *)phys_to_virt(registers->base))[index];
    return 0;
}

bool registers_locate(const struct pt_registers *registers, const struct watch *watch, bool topa,
                      uint64_t *position)
{
    uint64_t entry = current_entry(registers, watch), offset = rtit_offset(registers->mask_ptrs);
    phys_t region = topa ? entry & TOPA_ADDRESS : registers->base;
    uint64_t before = 0;

    for (const struct span *buffer = watch->buffers; buffer < watch->buffers + watch->buffer_count;
         before += buffer++->size)
        if (buffer->start == region) {
            *position = before + offset;
            return offset <= buffer->size &&
                   (topa || rtit_range_size(registers->mask_ptrs) == buffer->size);
        }
    return false;
}

bool registers_are_reset(const struct pt_registers *registers)
{
    return !registers->ctl && !registers->base && registers->mask_ptrs == RTIT_MASK_RESET;
}

void registers_log(const char *when, const struct pt_registers *registers)
{
    log_note("registers: at=%s ctl=%#lx status=%#lx base=%#lx mask_ptrs=%#lx", when, registers->ctl,
             registers->status, registers->base, registers->mask_ptrs);
}
