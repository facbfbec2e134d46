/*
 * The other kernel, for suspend.kexec-jump and suspend.shutdown. It is linked on its own and runs
 * at its physical address. It notes how it found the calling CPU's trace registers, and then sets
 * them up for a trace of its own, which it does not start.
 */
#include "drivers/pt/pt.h"
#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"
#include "tests/suspend/second_image/visit.h"

#define OWN_CTL (RTIT_CTL_USER | RTIT_CTL_TOPA | RTIT_CTL_DIS_RETC | RTIT_CTL_BRANCH_EN)
enum { OWN_OFFSET = 0x100 };

/* They let nothing of the first kernel through. */
static void filter_for(phys_t own_page)
{
    struct pt_caps caps = pt_read_caps();

    if (caps.cr3_filter)
        msr_write(IA32_RTIT_CR3_MATCH, read_cr3());
    for (unsigned n = 0; n < caps.address_ranges; n++) {
        msr_write(IA32_RTIT_ADDR_A(n), own_page);
        msr_write(IA32_RTIT_ADDR_B(n), own_page + PAGE_SIZE - 1);
    }
}

__attribute__((section(".entry"))) void second_image_main(struct visit *visit)
{
    visit->found = registers_read();
    msr_write(IA32_RTIT_CTL, OWN_CTL); /* first: it ends a trace that would make the rest fault */
    msr_write(IA32_RTIT_STATUS, 0);
    msr_write(IA32_RTIT_OUTPUT_BASE, visit->spare_table);
    msr_write(IA32_RTIT_OUTPUT_MASK_PTRS, rtit_topa_pointers(0, OWN_OFFSET));
    filter_for((uintptr_t)second_image_main);
}
