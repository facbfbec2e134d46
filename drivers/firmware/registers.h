/* The registers that firmware sets at boot, and must set the same way again at each wake. */
#pragma once

#include "kernel/log/finding.h"

enum register_space {
    /* Each CPU has its own. */
    SPACE_MSR,
    SPACE_CPUID, /* the address is CPUID_AT() */
    /* The machine has one. */
    SPACE_HOST, /* PCI configuration of 00:00.0 */
    SPACE_PCH,  /* of device 00:1f; the address is PCH_AT() */
    SPACE_SPI,  /* the flash controller's memory */
    SPACE_PM,   /* ACPI's ports */
    SPACE_TCO,  /* the TCO timer's ports */
    SPACE_PMC,  /* the power-management controller's memory */
};

#define CPUID_AT(leaf, word) ((uint64_t)(word) << 32 | (leaf)) /* EAX to EDX are words 0 to 3 */
#define PCH_AT(function, offset) ((function) << 8 | (offset))

/* They share a word with those of enum chipset_trait. */
enum cpu_trait { CPU_INTEL = 1 << 16, CPU_AMD = 1 << 17, CPU_HAS_SMRR = 1 << 18 };

struct register_row {
    enum finding_kind kind;
    unsigned needs; /* any one of these traits; 0 for every machine */
    enum register_space space;
    uint64_t address;
    unsigned size;    /* in bytes, for the chipset's */
    uint64_t mask;    /* the bits that are compared; the others may change by themselves */
    uint64_t lock;    /* those of them that are locks */
    const char *name; /* for people */
    unsigned more;    /* how many registers of the same kind follow it */
};

enum { REGISTER_ROWS_MAX = 192 };

/* What this machine has, one register to a row, with the MSRs of audit=. */
size_t registers_list(struct register_row rows[REGISTER_ROWS_MAX], unsigned traits);

/* Those of the calling CPU and, unless disable=chipset, of the chipset. */
unsigned registers_traits(void);

static inline bool register_is_per_cpu(const struct register_row *row)
{
    return row->space <= SPACE_CPUID;
}

/* On the calling CPU, and masked. False if it faults, or nothing answers at its address. */
bool register_read(const struct register_row *row, uint64_t *value);

/* Adds one word that names it in every run, such as "msr:0x3a". */
void register_subject(const struct register_row *row, struct text *text);
