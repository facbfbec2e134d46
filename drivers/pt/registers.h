/* Intel PT's registers and table entries, named as in the SDM, volume 3C. */
#pragma once

#include "drivers/counter/registers.h"

#define IA32_RTIT_OUTPUT_BASE 0x560
#define IA32_RTIT_OUTPUT_MASK_PTRS 0x561
#define IA32_RTIT_CTL 0x570
#define IA32_RTIT_STATUS 0x571
#define IA32_RTIT_CR3_MATCH 0x572
#define IA32_RTIT_ADDR_A(n) (0x580 + 2 * (n))
#define IA32_RTIT_ADDR_B(n) (0x581 + 2 * (n))

#define GLOBAL_STATUS_TOPA_PMI BIT(55)

#define RTIT_CTL_TRACE_EN BIT(0)
#define RTIT_CTL_CYC_EN BIT(1)
#define RTIT_CTL_OS BIT(2)
#define RTIT_CTL_USER BIT(3)
#define RTIT_CTL_PWR_EVT_EN BIT(4)
#define RTIT_CTL_FUP_ON_PTW BIT(5)
#define RTIT_CTL_FABRIC_EN BIT(6)
#define RTIT_CTL_CR3_FILTER BIT(7)
#define RTIT_CTL_TOPA BIT(8)
#define RTIT_CTL_MTC_EN BIT(9)
#define RTIT_CTL_TSC_EN BIT(10)
#define RTIT_CTL_DIS_RETC BIT(11)
#define RTIT_CTL_PTW_EN BIT(12)
#define RTIT_CTL_BRANCH_EN BIT(13)
#define RTIT_CTL_MTC_FREQ(n) ((uint64_t)(n) << 14)
#define RTIT_CTL_CYC_THRESH(n) ((uint64_t)(n) << 19)
#define RTIT_CTL_PSB_FREQ(n) ((uint64_t)(n) << 24)
#define RTIT_CTL_ADDR_CFG(n, value) ((uint64_t)(value) << (32 + 4 * (n)))
#define RTIT_ADDR_CFG_FILTER 1
#define RTIT_ADDR_CFG_BITS 0xf

#define RTIT_STATUS_FILTER_EN BIT(0)
#define RTIT_STATUS_CONTEXT_EN BIT(1)
#define RTIT_STATUS_TRIGGER_EN BIT(2)
#define RTIT_STATUS_ERROR BIT(4)
#define RTIT_STATUS_STOPPED BIT(5)

/* OUTPUT_MASK_PTRS: an offset above either a mask or a ToPA index. Bits 6:0 always read as ones. */
#define RTIT_MASK_RESET UINT64_C(0x7f)

static inline uint64_t rtit_single_range(uint64_t size, uint64_t offset)
{
    return offset << 32 | (size - 1);
}

static inline uint64_t rtit_topa_pointers(uint64_t index, uint64_t offset)
{
    return offset << 32 | index << 7 | RTIT_MASK_RESET;
}

static inline uint64_t rtit_offset(uint64_t mask_ptrs)
{
    return mask_ptrs >> 32;
}

static inline uint64_t rtit_range_size(uint64_t mask_ptrs)
{
    return (mask_ptrs & UINT32_MAX) + 1;
}

static inline uint64_t rtit_topa_index(uint64_t mask_ptrs)
{
    return (mask_ptrs & UINT32_MAX) >> 7;
}

#define TOPA_END BIT(0)
#define TOPA_INT BIT(2)
#define TOPA_STOP BIT(4)
#define TOPA_ADDRESS UINT64_C(0x000ffffffffff000)
#define TOPA_ENTRIES_PER_PAGE (PAGE_SIZE / sizeof(uint64_t))
#define TOPA_LARGEST_REGION (128 * MIB)

/* `size` is a power of two, from 4 KiB up. */
static inline uint64_t topa_entry(phys_t region, uint64_t size)
{
    return region | (uint64_t)__builtin_ctzll(size / PAGE_SIZE) << 6;
}
