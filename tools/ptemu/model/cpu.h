/*
 * The state of the model, and what it needs from the simulator that hosts it.
 *
 * A struct ptemu_cpu belongs to the thread that runs that CPU. Only the functions of machine.h
 * touch several, and they need every CPU at rest.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/ptemu/model/arch.h"
#include "tools/ptemu/model/block.h"
#include "tools/ptemu/model/options.h"

/* TSC ticks per tick of the crystal clock, which drives MTC and TMA. */
enum { PTEMU_TSC_PER_CRYSTAL = 100 };

struct ptemu_cpu;

/* Where a CPU is executing. */
struct ptemu_place {
    uint64_t ip; /* without the CS base, like every `ip` in the model */
    uint64_t cs_base;
    uint64_t cr3;
    uint8_t cpl;
    uint8_t bits; /* 16, 32 or 64 */
    bool pae;     /* PAE paging outside long mode */
    bool smm;
};

struct ptemu_host {
    void (*read)(uint64_t address, void *bytes, size_t size);
    void (*write)(uint64_t address, const void *bytes, size_t size);
    uint64_t (*tsc)(const struct ptemu_cpu *pt);
    struct ptemu_place (*place)(const struct ptemu_cpu *pt);
    void (*condition)(const struct ptemu_cpu *pt, uint64_t *rflags, uint64_t *rcx);
    /* Signals the local APIC's performance entry. */
    void (*pmi)(const struct ptemu_cpu *pt);
    void (*restart_tsc)(void);
};

struct ptemu_machine {
    const struct ptemu_host *host;
    struct ptemu_options options;
    FILE *log; /* or NULL */
    struct ptemu_cpu *first_cpu;
    unsigned max_cpus;
    unsigned wakes;
    atomic_bool wild_write_due;
};

struct ptemu_msrs {
    uint64_t ctl;
    uint64_t status; /* the bits that software can write, less PacketByteCnt */
    uint64_t output_base;
    uint32_t mask_or_index; /* the halves of OUTPUT_MASK_PTRS */
    uint32_t offset;
    uint32_t byte_count; /* since the last PSB began */
    uint64_t cr3_match;
    uint64_t addr[2 * MAX_ADDRESS_RANGES];
};

enum { PTEMU_MAX_COUNTERS = 8, PTEMU_COUNTER_WIDTH = 48 };

struct ptemu_counters {
    unsigned selected; /* a bit for each counter whose event select is enabled for cycles */
    uint64_t global_ctrl, global_status, ds_area;
    uint64_t select[PTEMU_MAX_COUNTERS], count[PTEMU_MAX_COUNTERS];
};

enum ptemu_c_state { PTEMU_C0, PTEMU_C1, PTEMU_C3, PTEMU_C6, PTEMU_C7 };

struct ptemu_idle {
    enum ptemu_c_state state;
    uint64_t since;                   /* the TSC when it began */
    uint64_t residency[PTEMU_C7 + 1]; /* in TSC ticks */
};

enum { PTEMU_CALL_DEPTH = 64, PTEMU_MAX_STAGED = PTEMU_MAX_STEP, PTEMU_LOG_RANGES = 64 };
enum { PTEMU_MAX_DEFERRED = 4, PTEMU_CACHED_ENTRIES = 8 };

struct ptemu_flow {
    struct ptemu_block block; /* the one that is running */
    uint8_t simple_exits;     /* an enum ptemu_exit below this needs at most a TNT bit */
    uint64_t start;           /* its address */
    uint64_t ctl;             /* RTIT_CTL as the filters and return compression obey it */
    uint64_t ip_mask;         /* where addresses wrap in this mode */
    struct ptemu_place place; /* as of the last far transfer */
    uint64_t calls, call_top;
    uint64_t returns[PTEMU_CALL_DEPTH];
};

struct ptemu_encoder {
    uint64_t tnt;      /* branch results not yet sent, below a leading 1 */
    uint64_t tnt_full; /* the value from which they are sent */
    enum ptemu_layout layout;
    unsigned prefix_size; /* of the MODE and CYC packets that wait to be placed with the next */
    uint64_t prefix;
    uint64_t last_ip;
    bool plain_tnts;     /* they are all short, and nothing comes between them or drops one */
    bool psb_due;        /* a PSB+ is to come before the next TIP.PGE */
    uint64_t cyc_tsc;    /* the time of the last CYC */
    uint64_t mtc_period; /* the last one announced */
    unsigned branch_packets;
    unsigned mode_bits; /* of the last MODE.Exec, or 0 if a decoder may not have seen it */
    unsigned deferred;  /* TIPs that wait for the pending results to be sent */
    uint64_t deferred_ips[PTEMU_MAX_DEFERRED];
};

struct ptemu_output {
    unsigned staged;     /* bytes that wait in `stage` */
    unsigned drain_at;   /* the number at which they are written */
    unsigned step;       /* only a multiple of this many is written */
    uint64_t region;     /* the current region, or the single range */
    uint64_t size;       /* 0 until the first is opened */
    uint64_t entry;      /* its ToPA entry, or 0 */
    uint64_t pmi_offset; /* where INT takes effect */
    unsigned pmi_skid;   /* blocks until a late PMI arrives, or 0 */
    unsigned late_reads; /* MSR reads until late-flush strikes, or 0 */
    bool gap_due;        /* slack is about to break the trace */
    uint64_t cached_at;  /* the address of `cached`, which only slack uses */
    uint64_t cached[PTEMU_CACHED_ENTRIES];
    uint8_t stage[PTEMU_MAX_STAGED + sizeof(uint64_t)];
};

struct ptemu_range {
    uint64_t start, end;
};

struct ptemu_cpu {
    /* While this is false the functions of flow.h have nothing to do, and must not be called. */
    bool watching;
    bool counting; /* a performance counter needs to hear of every block */
    bool trigger_en, context_en, filter_en, packet_en;
    bool paused_by_smi;
    bool firmware_owned; /* a fault set TraceEn, not the guest */
    unsigned countdown;  /* blocks until ptemu_trace_poll() */
    struct ptemu_encoder encoder;
    struct ptemu_msrs msr;
    struct ptemu_flow flow;
    struct ptemu_output output;
    struct ptemu_counters counters;
    struct ptemu_idle idle;

    struct ptemu_machine *machine;
    const struct ptemu_core *core;
    struct ptemu_cpu *next;
    unsigned index;
    unsigned short random[3];
    unsigned written_count;
    struct ptemu_range written[PTEMU_LOG_RANGES]; /* not yet logged; disjoint */
};

static inline bool ptemu_has_fault(const struct ptemu_cpu *pt, enum ptemu_fault fault)
{
    return pt->machine->options.faults & BIT(fault);
}

static inline bool ptemu_has_slack(const struct ptemu_cpu *pt)
{
    return pt->machine->options.slack;
}

static inline uint64_t ptemu_tsc(const struct ptemu_cpu *pt)
{
    return pt->machine->host->tsc(pt);
}

/* A number below `limit`, from a sequence that depends on the CPU's index alone. */
static inline unsigned ptemu_random(struct ptemu_cpu *pt, unsigned limit)
{
    return nrand48(pt->random) % limit;
}

/* With slack, true about one time in `n`; without, never. */
static inline bool ptemu_slack_one_in(struct ptemu_cpu *pt, unsigned n)
{
    return ptemu_has_slack(pt) && ptemu_random(pt, n) == 0;
}

/* An erratum that strikes only now and then on a real CPU appears only with slack. */
static inline bool ptemu_shows_erratum(const struct ptemu_cpu *pt, enum ptemu_erratum erratum)
{
    return ptemu_has_slack(pt) && pt->machine->options.profile->errata & erratum;
}

/* An IP as this core's packets and address ranges count it. */
static inline uint64_t ptemu_traced_ip(const struct ptemu_cpu *pt, uint64_t ip)
{
    if (pt->flow.place.bits == 64 || !(ptemu_outputs(pt->core) & HAS_LINEAR_IP))
        return ip;
    return (uint32_t)(pt->flow.place.cs_base + ip);
}
