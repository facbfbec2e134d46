/*
 * Intel PT's registers and tables, as the SDM defines them. Drivers must not include this file:
 * a wrong constant would then agree with itself.
 */
#pragma once

#include <stdint.h>

#define BIT(n) (UINT64_C(1) << (n))
#define BITS(high, low) ((~UINT64_C(0) >> (63 - (high))) & (~UINT64_C(0) << (low)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The value of the bits that `mask` selects. */
static inline uint64_t field(uint64_t value, uint64_t mask)
{
    return (value & mask) >> __builtin_ctzll(mask);
}

enum {
    MSR_PMC0 = 0xc1,
    MSR_PERFEVTSEL0 = 0x186,
    MSR_PERF_GLOBAL_STATUS = 0x38e,
    MSR_PERF_GLOBAL_CTRL = 0x38f,
    MSR_PERF_GLOBAL_STATUS_RESET = 0x390,
    MSR_CORE_C3_RESIDENCY = 0x3fc, /* then C6 */
    MSR_CORE_C7_RESIDENCY = 0x3fe,
    MSR_RTIT_OUTPUT_BASE = 0x560,
    MSR_RTIT_OUTPUT_MASK_PTRS = 0x561,
    MSR_RTIT_CTL = 0x570,
    MSR_RTIT_STATUS = 0x571,
    MSR_RTIT_CR3_MATCH = 0x572,
    MSR_RTIT_ADDR0_A = 0x580,
    MSR_RTIT_ADDR3_B = 0x587,
    MSR_DS_AREA = 0x600,
};

#define GLOBAL_STATUS_TOPA_PMI BIT(55)

#define CTL_TRACE_EN BIT(0)
#define CTL_CYC_EN BIT(1)
#define CTL_OS BIT(2)
#define CTL_USER BIT(3)
#define CTL_FUP_ON_PTW BIT(5)
#define CTL_CR3_FILTER BIT(7)
#define CTL_TOPA BIT(8)
#define CTL_MTC_EN BIT(9)
#define CTL_TSC_EN BIT(10)
#define CTL_DIS_RETC BIT(11)
#define CTL_PTW_EN BIT(12)
#define CTL_BRANCH_EN BIT(13)
#define CTL_MTC_FREQ BITS(17, 14)
#define CTL_CYC_THRESH BITS(22, 19)
#define CTL_PSB_FREQ BITS(27, 24)
#define CTL_ADDR_CFG(n) (BITS(35, 32) << (4 * (n)))
#define CTL_ADDR_CFGS BITS(47, 32)
#define CTL_ADDR_FILTERS (UINT64_C(0x1111) << 32) /* ADDR_CFG_FILTER in any of them */
#define CTL_DIS_TNT BIT(55)
#define CTL_INJECT_PSB_PMI BIT(56)

enum { ADDR_CFG_FILTER = 1, ADDR_CFG_STOP = 2, MAX_ADDRESS_RANGES = 4 };

#define STATUS_FILTER_EN BIT(0)
#define STATUS_CONTEXT_EN BIT(1)
#define STATUS_TRIGGER_EN BIT(2)
#define STATUS_LIVE BITS(2, 0) /* those three */
#define STATUS_ERROR BIT(4)
#define STATUS_STOPPED BIT(5)
#define STATUS_PEND_PSB BIT(6)
#define STATUS_PEND_TOPA_PMI BIT(7)
#define STATUS_BYTE_COUNT BITS(48, 32)

#define MASK_PTRS_ONES BITS(6, 0)
#define MASK_PTRS_INDEX BITS(31, 7)

#define TOPA_END BIT(0)
#define TOPA_INT BIT(2)
#define TOPA_STOP BIT(4)
#define TOPA_SIZE BITS(9, 6)

enum { PAGE_BITS = 12, PAGE_BYTES = 1 << PAGE_BITS };

enum { LEAF_BASIC = 1, LEAF_MWAIT = 5, LEAF_FEATURES = 7, LEAF_COUNTERS = 0xa };
enum { LEAF_PT = 0x14, LEAF_CRYSTAL = 0x15, LEAF_HYBRID = 0x1a };
#define LEAF_ADDRESS_SIZES 0x80000008

/* The first bytes of two packets. */
enum { PTEMU_TSC_HEADER = 0x19, PTEMU_MODE_HEADER = 0x99 };

/* CPUID.(0x14,0):EBX */
#define HAS_CR3_FILTER BIT(0)
#define HAS_PSB_CYC BIT(1)
#define HAS_IP_FILTER BIT(2)
#define HAS_MTC BIT(3)
#define HAS_PTWRITE BIT(4)
#define HAS_PRESERVATION BIT(6)
#define HAS_TNT_DISABLE BIT(8)

/* CPUID.(0x14,0):ECX */
#define HAS_TOPA_ENTRIES BIT(1)
#define HAS_SINGLE_RANGE BIT(2)
#define HAS_LINEAR_IP BIT(31)
