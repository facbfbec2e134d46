/*
 * Measures each kind of core: its CPUID, and which bits of each trace MSR it keeps, ignores or
 * faults on. The emulator can then be that CPU. TraceEn is never set, and nothing is judged.
 * docs/suites/pt.md has the format.
 */
#include "kernel/cpu/x86.h"
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "tests/harness/encoding.h"
#include "tests/pt/explain.h"
#include "tests/pt/msrs.h"

enum { FORMAT_VERSION = 1, KINDS_MAX = 16 };

/* The masks leave out what differs from CPU to CPU of a kind, or has no bearing on PT. */
static const struct {
    uint32_t leaf, subleaf, eax_mask, others_mask;
} leaves[] = {
    {1, 0, UINT32_MAX, 0},
    {LEAF_PT, 0, UINT32_MAX, UINT32_MAX},
    {LEAF_PT, 1, UINT32_MAX, UINT32_MAX},
    {LEAF_CORE_TYPE, 0, UINT32_MAX, 0},
    {LEAF_ADDRESS_SIZES, 0, UINT16_MAX, 0},
};

/* All zeros for an MSR that cannot be read. */
struct msr_bits {
    uint64_t reset, kept, ignored, faults;
};

struct fingerprint {
    struct cpuid cpuid[ARRAY_SIZE(leaves)];
    struct msr_bits msrs[TRACE_MSRS];
};

static struct kind {
    struct fingerprint fingerprint;
    struct cpu_set cpus;
} kinds[KINDS_MAX];
static size_t kind_count;

static struct cpuid read_leaf(size_t i)
{
    struct cpuid raw = cpuid(leaves[i].leaf, leaves[i].subleaf);
    uint32_t mask = leaves[i].others_mask;

    if (leaves[i].subleaf > cpuid(leaves[i].leaf, 0).eax)
        return (struct cpuid){0};
    return (struct cpuid){raw.eax & leaves[i].eax_mask, raw.ebx & mask, raw.ecx & mask,
                          raw.edx & mask};
}

/* Flips each bit alone, from the value that a write of 0 leaves. */
static struct msr_bits probe(struct check *c, uint32_t msr)
{
    struct msr_bits bits = {0};
    uint64_t before;

    msr_try_write(msr, 0);
    if (msr_try_read(msr, &before) != NO_FAULT)
        return bits;
    /* These bits of STATUS tell of the last trace, not of the CPU. */
    bits.reset = before & ~(msr == IA32_RTIT_STATUS ? RTIT_STATUS_ENABLES : 0);
    for (uint64_t bit = msr == IA32_RTIT_CTL ? RTIT_CTL_TRACE_EN << 1 : 1; bit; bit <<= 1) {
        if (msr_try_write(msr, before ^ bit) != NO_FAULT)
            bits.faults |= bit;
        else if ((read_msr(c, msr) ^ before) & bit)
            bits.kept |= bit;
        else
            bits.ignored |= bit;
        msr_try_write(msr, before);
    }
    return bits;
}

static void measure(struct check *c)
{
    struct fingerprint own;
    struct kind *kind = kinds;

    for (size_t i = 0; i < ARRAY_SIZE(leaves); i++)
        own.cpuid[i] = read_leaf(i);
    for (size_t i = 0; i < TRACE_MSRS; i++)
        own.msrs[i] = probe(c, trace_msrs[i].number);
    while (kind < kinds + kind_count && memcmp(&kind->fingerprint, &own, sizeof(own)) != 0)
        kind++;
    if (kind == kinds + KINDS_MAX) {
        check_error(c, "the machine has more than %d kinds of core", KINDS_MAX);
        return;
    }
    if (kind == kinds + kind_count)
        kinds[kind_count++] = (struct kind){.fingerprint = own};
    cpu_set_add(&kind->cpus, c->index);
}

static PRINTF_LIKE(2) void send_line(uint32_t *checksum, const char *format, ...)
{
    struct text line = TEXT(LOG_LINE_MAX);

    text_add_caller_args(&line, format);
    *checksum = crc32_add(*checksum, line.data, line.length);
    log_note("fingerprint: %s", line.data);
}

static void send_kind(uint32_t *checksum, size_t n)
{
    struct text list = TEXT(LOG_LINE_MAX);

    for (unsigned next = 0; next_cpu_list(&kinds[n].cpus, &next, &list);)
        send_line(checksum, "kind=%zu cpus=%s", n, list.data);
    for (size_t i = 0; i < ARRAY_SIZE(leaves); i++) {
        struct cpuid raw = kinds[n].fingerprint.cpuid[i];

        send_line(checksum, "kind=%zu leaf=0x%x subleaf=%u eax=0x%x ebx=0x%x ecx=0x%x edx=0x%x", n,
                  leaves[i].leaf, leaves[i].subleaf, raw.eax, raw.ebx, raw.ecx, raw.edx);
    }
    for (size_t i = 0; i < TRACE_MSRS; i++) {
        struct msr_bits bits = kinds[n].fingerprint.msrs[i];

        if (bits.kept | bits.ignored | bits.faults)
            send_line(checksum,
                      "kind=%zu msr=0x%x reset=0x%lx kept=0x%lx ignored=0x%lx faults=0x%lx", n,
                      trace_msrs[i].number, bits.reset, bits.kept, bits.ignored, bits.faults);
    }
}

static void fingerprint(struct test *t)
{
    uint32_t checksum = 0;

    kind_count = 0;
    check_each_cpu(t, measure, 0);
    if (!kind_count)
        return;
    send_line(&checksum, "version=%d kinds=%zu", FORMAT_VERSION, kind_count);
    for (size_t n = 0; n < kind_count; n++)
        send_kind(&checksum, n);
    log_note("fingerprint: crc=0x%08x", checksum);
}

TEST(fingerprint, 205, "pt.fingerprint",
     "measures which bits of each trace MSR each kind of core keeps, for --cpu-from",
     .needs = NEED_PT);
