#include "tools/ptemu/model/output.h"

#include <sys/param.h>

#include "tools/ptemu/model/fault.h"
#include "tools/ptemu/model/log.h"

enum {
    CACHE_LINE = 64,
    SINGLE_ENTRY_PMI_LEAD = 256, /* bytes before the end; drivers allow for 512 */
    STAGES_PER_GAP = 64,         /* about one in 16 KiB of trace */
    MAX_PMI_SKID = 32,           /* blocks */
};

void ptemu_output_halt(struct ptemu_cpu *pt, uint64_t status)
{
    pt->msr.status |= status;
    pt->trigger_en = pt->packet_en = false;
}

static void operational_error(struct ptemu_cpu *pt, const char *reason)
{
    ptemu_log(pt->machine, "error cpu=%u reason=%s", pt->index, reason);
    ptemu_output_halt(pt, ptemu_has_fault(pt, PTEMU_SILENT_ERROR) ? 0 : STATUS_ERROR);
}

void ptemu_output_pmi(struct ptemu_cpu *pt)
{
    pt->output.pmi_skid = 0;
    pt->counters.global_status |= GLOBAL_STATUS_TOPA_PMI;
    if (!ptemu_has_fault(pt, PTEMU_LOST_PMI))
        pt->machine->host->pmi(pt);
}

static void request_pmi(struct ptemu_cpu *pt)
{
    if (pt->msr.ctl & CTL_INJECT_PSB_PMI)
        pt->msr.status |= STATUS_PEND_TOPA_PMI;
    if (!ptemu_has_slack(pt)) {
        ptemu_output_pmi(pt);
    } else if (!pt->output.pmi_skid) {
        pt->output.pmi_skid = 1 + ptemu_random(pt, MAX_PMI_SKID);
        pt->countdown = 1;
    }
}

/* The open_ functions return NULL, or the reason for an operational error. */
static const char *open_range(struct ptemu_cpu *pt)
{
    uint64_t mask = pt->msr.mask_or_index;

    if (mask & (mask + 1))
        return "mask-has-hole";
    if (pt->msr.output_base & mask)
        return "range-misaligned";
    if (pt->msr.offset > mask)
        return "offset-too-large";
    pt->output.region = pt->msr.output_base;
    pt->output.size = pt->output.pmi_offset = mask + 1;
    pt->output.entry = 0;
    return NULL;
}

static uint64_t entry_address(const struct ptemu_cpu *pt, uint64_t entry)
{
    return entry & BITS(ptemu_physical_bits(pt->core) - 1, PAGE_BITS);
}

static const char *check_entry(const struct ptemu_cpu *pt, uint64_t entry, uint64_t index)
{
    uint64_t address = entry_address(pt, entry);

    if (entry & ~(address | TOPA_END | TOPA_INT | TOPA_STOP | TOPA_SIZE))
        return "reserved-bit";
    if (entry & TOPA_END && entry & (TOPA_INT | TOPA_STOP))
        return "end-with-int-or-stop";
    if (entry & TOPA_END && index == 0)
        return "end-in-entry-0";
    if (!(ptemu_outputs(pt->core) & HAS_TOPA_ENTRIES) && index > 0 &&
        (index > 1 || !(entry & TOPA_END) || address != pt->msr.output_base))
        return "not-single-entry";
    return NULL;
}

static const char *open_region(struct ptemu_cpu *pt, uint64_t entry)
{
    struct ptemu_output *output = &pt->output;
    unsigned early_stop = roundup(CACHE_LINE, output->step);

    output->entry = entry;
    output->region = entry_address(pt, entry);
    output->size = output->pmi_offset = BIT(PAGE_BITS + field(entry, TOPA_SIZE));
    if (output->region % output->size)
        return "region-misaligned";
    if (pt->msr.offset >= output->size)
        return "offset-too-large";
    if (!(ptemu_outputs(pt->core) & HAS_TOPA_ENTRIES) &&
        pt->msr.offset < output->size - SINGLE_ENTRY_PMI_LEAD)
        output->pmi_offset -= SINGLE_ENTRY_PMI_LEAD;
    if (entry & TOPA_STOP && ptemu_shows_erratum(pt, PTEMU_BDM49) &&
        pt->msr.offset < output->size - early_stop) {
        output->size -= early_stop;
        output->pmi_offset = MIN(output->pmi_offset, output->size);
    }
    return NULL;
}

static uint64_t read_entry(struct ptemu_cpu *pt, uint64_t address)
{
    struct ptemu_output *output = &pt->output;
    uint64_t line = address - address % sizeof(output->cached), entry;

    if (ptemu_fault_firmware_entry(pt, address, &entry))
        return entry;
    if (line != output->cached_at || !ptemu_has_slack(pt))
        pt->machine->host->read(line, output->cached, sizeof(output->cached));
    output->cached_at = line;
    return le64toh(output->cached[(address - line) / sizeof(entry)]);
}

static const char *open_table(struct ptemu_cpu *pt)
{
    if (pt->msr.output_base % PAGE_BYTES)
        return "table-misaligned";
    /* At most twice: END leads to an entry 0, which cannot be END. */
    for (;;) {
        uint64_t index = field(pt->msr.mask_or_index, MASK_PTRS_INDEX);
        uint64_t entry = read_entry(pt, pt->msr.output_base + index * sizeof(uint64_t));
        const char *problem = check_entry(pt, entry, index);

        if (problem)
            return problem;
        if (!(entry & TOPA_END))
            return open_region(pt, entry);
        pt->msr.output_base = entry_address(pt, entry);
        pt->msr.mask_or_index = MASK_PTRS_ONES;
    }
}

/* Bytes until the PMI or the end of the region, whichever is next. */
static uint64_t room(const struct ptemu_cpu *pt)
{
    const struct ptemu_output *output = &pt->output;

    return (pt->msr.offset < output->pmi_offset ? output->pmi_offset : output->size) -
           pt->msr.offset;
}

/* Without slack, staging never delays a PSB, a PMI, a stop or an error. */
static void plan_drain(struct ptemu_cpu *pt)
{
    uint64_t until_psb = ptemu_output_psb_period(pt) - pt->msr.byte_count;

    if (ptemu_has_slack(pt) || !pt->trigger_en)
        pt->output.drain_at = PTEMU_MAX_STAGED;
    else
        pt->output.drain_at =
            roundup(MIN(MIN(room(pt), until_psb), PTEMU_MAX_STAGED), pt->output.step);
}

static void open_output(struct ptemu_cpu *pt)
{
    const char *problem = pt->msr.ctl & CTL_TOPA ? open_table(pt) : open_range(pt);

    if (problem)
        operational_error(pt, problem);
}

void ptemu_output_begin(struct ptemu_cpu *pt)
{
    pt->output.size = 0;
    pt->output.cached_at = UINT64_MAX;
    if (pt->trigger_en && !ptemu_has_slack(pt))
        open_output(pt);
    plan_drain(pt);
}

static void leave_region(struct ptemu_cpu *pt)
{
    ptemu_fault_region_full(pt, pt->output.region + pt->output.size);
    if (pt->output.entry & TOPA_STOP && !ptemu_has_fault(pt, PTEMU_IGNORE_STOP)) {
        ptemu_output_halt(pt, STATUS_STOPPED);
        return;
    }
    pt->msr.offset = 0;
    if (pt->msr.ctl & CTL_TOPA) {
        pt->msr.mask_or_index += MASK_PTRS_ONES + 1;
        open_output(pt);
    }
}

/* Writes as many of the bytes as there is room() for, and returns that number. */
static size_t write_some(struct ptemu_cpu *pt, const uint8_t *bytes, size_t size)
{
    size_t count = MIN(size, room(pt));
    uint64_t address = pt->output.region + pt->msr.offset;
    uint64_t offset = (uint64_t)pt->msr.offset + count;
    bool pmi = pt->output.entry & TOPA_INT && offset == pt->output.pmi_offset;

    pt->machine->host->write(address, bytes, count);
    ptemu_log_note_write(pt, address, count);
    ptemu_fault_wrote(pt);
    pt->msr.offset = offset;
    pt->msr.byte_count += count;
    if (offset == pt->output.size)
        leave_region(pt);
    if (pmi)
        request_pmi(pt);
    return count;
}

void ptemu_output_drain(struct ptemu_cpu *pt)
{
    struct ptemu_output *output = &pt->output;
    unsigned whole = output->staged & -output->step;

    if (output->staged >= PTEMU_MAX_STAGED && ptemu_slack_one_in(pt, STAGES_PER_GAP))
        output->gap_due = true;
    if (whole && !output->size && pt->trigger_en)
        open_output(pt);
    for (size_t done = 0; done < whole && pt->trigger_en;)
        done += write_some(pt, output->stage + done, whole - done);
    output->staged = pt->trigger_en ? output->staged - whole : 0;
    memmove(output->stage, output->stage + whole, output->staged);
    plan_drain(pt);
    if (ptemu_output_wants_psb(pt) || output->gap_due)
        pt->countdown = 1;
}

void ptemu_output_align(struct ptemu_cpu *pt, unsigned bytes)
{
    for (unsigned left = -ptemu_output_position(pt) & (bytes - 1); left;) {
        unsigned count = MIN(left, sizeof(uint64_t));

        left -= count;
        ptemu_output_put(pt, 0, count);
    }
}

void ptemu_output_flush(struct ptemu_cpu *pt)
{
    ptemu_output_align(pt, pt->output.step);
    ptemu_output_drain(pt);
}
