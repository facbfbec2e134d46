/* Takes the byte stream to memory: a single range or the ToPA engine, and the PMI. */
#pragma once

#include <endian.h>
#include <string.h>

#include "tools/ptemu/model/cpu.h"

/*
 * Finds the region that the output MSRs name, or raises an operational error. With slack, that
 * waits until there are bytes to write.
 */
void ptemu_output_begin(struct ptemu_cpu *pt);

/* Writes the staged bytes that fill whole steps. All are lost after a stop or an error. */
void ptemu_output_drain(struct ptemu_cpu *pt);

/* Fills the last step with PADs, and writes everything. */
void ptemu_output_flush(struct ptemu_cpu *pt);

/* Adds PADs up to a multiple of `bytes`, which is a power of two. */
void ptemu_output_align(struct ptemu_cpu *pt, unsigned bytes);

/* Ends the output by setting STATUS_STOPPED or STATUS_ERROR. */
void ptemu_output_halt(struct ptemu_cpu *pt, uint64_t status);

/* Signals a ToPA PMI now. */
void ptemu_output_pmi(struct ptemu_cpu *pt);

/* Adds the low `size` bytes of `value`, at most 8, to the stream. */
static inline void ptemu_output_put(struct ptemu_cpu *pt, uint64_t value, unsigned size)
{
    struct ptemu_output *output = &pt->output;

    value = htole64(value);
    memcpy(output->stage + output->staged, &value, sizeof(value));
    output->staged += size;
    if (output->staged >= output->drain_at)
        ptemu_output_drain(pt);
}

/* The offset that the next byte will have, if the region is large enough. */
static inline uint32_t ptemu_output_position(const struct ptemu_cpu *pt)
{
    return pt->msr.offset + pt->output.staged;
}

static inline uint64_t ptemu_output_psb_period(const struct ptemu_cpu *pt)
{
    return BIT(11 + field(pt->msr.ctl, CTL_PSB_FREQ));
}

/* Whether enough has been written since the last PSB for another. */
static inline bool ptemu_output_wants_psb(const struct ptemu_cpu *pt)
{
    return pt->msr.byte_count >= ptemu_output_psb_period(pt) &&
           !ptemu_has_fault(pt, PTEMU_LOST_PSB);
}
