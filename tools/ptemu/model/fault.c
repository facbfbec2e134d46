#include "tools/ptemu/model/fault.h"

#include <endian.h>

#include "tools/ptemu/model/log.h"
#include "tools/ptemu/model/packet.h"

#define FIRMWARE_TABLE PTEMU_NOWHERE
#define FIRMWARE_BUFFER (PTEMU_NOWHERE + PAGE_BYTES)
#define GARBAGE_PAGES_START (PTEMU_NOWHERE + 0x10000)

enum { GARBAGE_PAGES = 128 };

/* A PSB and a TSC: plainly trace, and never the same bytes twice. */
static void write_astray(struct ptemu_cpu *pt, uint64_t address)
{
    uint64_t packets[PTEMU_STRAY_BYTES / sizeof(uint64_t)] = {
        htole64(PTEMU_PSB_HALF),
        htole64(PTEMU_PSB_HALF),
        htole64(ptemu_tsc(pt) << 8 | PTEMU_TSC_HEADER),
    };

    pt->machine->host->write(address, packets, sizeof(packets));
    ptemu_log_note_write(pt, address, sizeof(packets));
}

void ptemu_fault_wrote(struct ptemu_cpu *pt)
{
    if (ptemu_has_fault(pt, PTEMU_WILD_WRITE) && !pt->firmware_owned &&
        atomic_exchange(&pt->machine->wild_write_due, false))
        write_astray(pt, PTEMU_WILD_ADDRESS);
}

void ptemu_fault_region_full(struct ptemu_cpu *pt, uint64_t end)
{
    if (ptemu_has_fault(pt, PTEMU_OVERRUN))
        write_astray(pt, end);
}

void ptemu_fault_program_firmware_trace(struct ptemu_cpu *pt)
{
    bool single_range = pt->core->outputs & HAS_SINGLE_RANGE;

    pt->msr = (struct ptemu_msrs){
        .ctl = CTL_OS | CTL_USER | CTL_BRANCH_EN | (single_range ? 0 : CTL_TOPA),
        .output_base = single_range ? FIRMWARE_BUFFER : FIRMWARE_TABLE,
        .mask_or_index = single_range ? PAGE_BYTES - 1 : MASK_PTRS_ONES,
    };
}

bool ptemu_fault_firmware_entry(const struct ptemu_cpu *pt, uint64_t address, uint64_t *entry)
{
    if (!ptemu_has_fault(pt, PTEMU_FIRMWARE_TRACING) || address - FIRMWARE_TABLE >= PAGE_BYTES)
        return false;
    *entry = address == FIRMWARE_TABLE ? FIRMWARE_BUFFER : FIRMWARE_TABLE | TOPA_END;
    return true;
}

/* Each value is one that software could have written, and the base leads to no memory. */
void ptemu_fault_garble_msrs(struct ptemu_cpu *pt)
{
    struct ptemu_msrs *msr = &pt->msr;

    msr->ctl = CTL_USER | (ptemu_random(pt, INT32_MAX) &
                           (CTL_OS | CTL_CR3_FILTER | CTL_TOPA | CTL_TSC_EN | CTL_DIS_RETC));
    msr->status = ptemu_random(pt, INT32_MAX) & (STATUS_ERROR | STATUS_STOPPED);
    msr->byte_count = 1 + ptemu_random(pt, PAGE_BYTES);
    msr->output_base = GARBAGE_PAGES_START + (uint64_t)ptemu_random(pt, GARBAGE_PAGES) * PAGE_BYTES;
    msr->mask_or_index = PAGE_BYTES - 1;
    msr->offset = 1 + ptemu_random(pt, PAGE_BYTES - 1);
    msr->cr3_match = (uint64_t)ptemu_random(pt, INT32_MAX) << PAGE_BITS;
    for (unsigned i = 0; i < 2U * pt->core->ranges; i++)
        msr->addr[i] = ptemu_random(pt, INT32_MAX);
}

void ptemu_fault_scribble(struct ptemu_machine *machine)
{
    uint8_t bytes[PTEMU_SCRIBBLE_BYTES];
    unsigned short random[3] = {0, machine->wakes, machine->wakes >> 16};

    machine->host->read(PTEMU_SCRIBBLE_ADDRESS, bytes, sizeof(bytes));
    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] ^= 1 + nrand48(random) % UINT8_MAX;
    machine->host->write(PTEMU_SCRIBBLE_ADDRESS, bytes, sizeof(bytes));
    ptemu_log(machine, "scribble start=0x%x size=0x%zx", PTEMU_SCRIBBLE_ADDRESS, sizeof(bytes));
}
