#include "tools/ptemu/model/fault.h"

#include <endian.h>
#include <sys/param.h>

#include "tools/ptemu/model/log.h"
#include "tools/ptemu/model/msr.h"
#include "tools/ptemu/model/packet.h"

#define FIRMWARE_TABLE PTEMU_NOWHERE
#define FIRMWARE_BUFFER (PTEMU_NOWHERE + PAGE_BYTES)
#define GARBAGE_PAGES_START (PTEMU_NOWHERE + 0x10000)

enum { GARBAGE_PAGES = 128, LATE_FLUSH_READS = 2 };

/* Writes a PSB and a TSC packet, which look like a trace and differ each time. */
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

static unsigned late_flush_bytes(const struct ptemu_cpu *pt)
{
    return roundup(PTEMU_STRAY_BYTES, pt->output.step);
}

void ptemu_fault_stopping(struct ptemu_cpu *pt)
{
    if (ptemu_has_fault(pt, PTEMU_LATE_FLUSH) && pt->trigger_en &&
        pt->output.size - pt->msr.offset > late_flush_bytes(pt))
        pt->output.late_reads = LATE_FLUSH_READS;
}

void ptemu_fault_reading(struct ptemu_cpu *pt)
{
    if (!pt->output.late_reads || --pt->output.late_reads)
        return;
    write_astray(pt, pt->output.region + pt->msr.offset);
    pt->msr.offset += late_flush_bytes(pt);
    ptemu_log_writes(pt);
}

uint64_t ptemu_fault_unwritable_bits(const struct ptemu_cpu *pt, uint32_t msr)
{
    if (!ptemu_has_fault(pt, PTEMU_STUCK_BITS) || msr == MSR_RTIT_OUTPUT_MASK_PTRS)
        return 0;
    if (msr == MSR_RTIT_CTL)
        return CTL_DIS_RETC;
    return msr == MSR_RTIT_STATUS ? STATUS_ERROR | STATUS_STOPPED : BIT(31);
}

uint64_t ptemu_fault_unreadable_bits(const struct ptemu_cpu *pt, uint32_t msr)
{
    bool stuck = ptemu_has_fault(pt, PTEMU_STUCK_BITS);

    if (msr == MSR_RTIT_STATUS)
        return (stuck ? STATUS_LIVE : 0) |
               (ptemu_has_fault(pt, PTEMU_LOST_PSB) ? STATUS_BYTE_COUNT : 0);
    return stuck && msr == MSR_RTIT_OUTPUT_MASK_PTRS ? BIT(0) : 0;
}

/* This races with the other CPUs, as the defect that it imitates would. */
void ptemu_fault_share_base(const struct ptemu_cpu *pt)
{
    if (!ptemu_has_fault(pt, PTEMU_SHARED_MSRS))
        return;
    for (struct ptemu_cpu *other = pt->machine->first_cpu; other; other = other->next)
        if (!__atomic_load_n(&other->watching, __ATOMIC_RELAXED))
            __atomic_store_n(&other->msr.output_base, pt->msr.output_base, __ATOMIC_RELAXED);
}

uint64_t ptemu_fault_obeyed_ctl(const struct ptemu_cpu *pt)
{
    return ptemu_has_fault(pt, PTEMU_IGNORE_FILTERS) ? CTL_OS | CTL_USER | CTL_BRANCH_EN
                                                     : pt->msr.ctl;
}

void ptemu_fault_program_firmware_trace(struct ptemu_cpu *pt)
{
    bool single_range = ptemu_outputs(pt->core) & HAS_SINGLE_RANGE;

    pt->msr = (struct ptemu_msrs){
        .ctl = CTL_OS | CTL_USER | CTL_BRANCH_EN | (single_range ? 0 : CTL_TOPA),
        .output_base = single_range ? FIRMWARE_BUFFER : FIRMWARE_TABLE,
        .mask_or_index = single_range ? PAGE_BYTES - 1 : MASK_PTRS_ONES,
    };
    ptemu_msr_conform(pt);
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
    msr->offset = pt->output.step + ptemu_random(pt, PAGE_BYTES - pt->output.step);
    msr->cr3_match = (uint64_t)ptemu_random(pt, INT32_MAX) << PAGE_BITS;
    for (unsigned i = 0; i < 2U * ptemu_ranges(pt->core); i++)
        msr->addr[i] = ptemu_random(pt, INT32_MAX);
    ptemu_msr_conform(pt);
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
