/*
 * Hazard:   software trusts CPUID, and finds the trace MSRs as a reset or firmware left them.
 * Stimulus: read both, on each CPU.
 * Failure:  CPUID contradicts itself or the MSRs, or an MSR has a value that no write can give it.
 * Values that firmware may have written are a finding. They hide the reset value from a pass.
 */
#include "drivers/pt/pt.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/options/lists.h"
#include "tests/harness/observer.h"
#include "tests/pt/msrs.h"

#define CPUID7_EBX_PT BIT(25)

static struct cpuid pt_limits(void)
{
    return cpuid(LEAF_PT, 0).eax >= 1 ? cpuid(LEAF_PT, 1) : (struct cpuid){0};
}

static unsigned announced_ranges(void)
{
    return pt_limits().eax & 7;
}

bool check_read_cpuid(struct check *c)
{
    struct cpuid main = cpuid(LEAF_PT, 0), limits = pt_limits();
    uint32_t sizes = cpuid(LEAF_ADDRESS_SIZES, 0).eax;
    uint64_t unused;

    c->core_type = core_type();
    c->features = (uint64_t)main.ecx << 32 | main.ebx;
    c->ranges = c->features & HAS_ADDRESS_FILTER ? MIN(announced_ranges(), ADDRESS_RANGES_MAX) : 0;
    c->mtc_frequencies = c->features & HAS_MTC ? limits.eax >> 16 : 0;
    c->cycle_thresholds = c->features & HAS_PSB_AND_CYC ? limits.ebx & UINT16_MAX : 0;
    c->psb_frequencies = c->features & HAS_PSB_AND_CYC ? limits.ebx >> 16 : 0;
    c->physical_bits = sizes & UINT8_MAX;
    c->linear_bits = sizes >> 8 & UINT8_MAX;
    c->has_global_status = msr_try_read(IA32_PERF_GLOBAL_STATUS, &unused) == NO_FAULT;
    return cpuid(LEAF_FEATURES, 0).ebx & CPUID7_EBX_PT;
}

void log_cpuid_once(void)
{
    static const uint32_t leaves[][2] = {
        {0, 0},
        {1, 0},
        {LEAF_FEATURES, 0},
        {LEAF_PT, 0},
        {LEAF_PT, 1},
        {LEAF_CRYSTAL, 0},
        {LEAF_CORE_TYPE, 0},
        {LEAF_ADDRESS_SIZES, 0},
    };
    static PER_CPU bool logged;

    for (size_t i = 0; i < ARRAY_SIZE(leaves) && !*this_cpu_ptr(&logged); i++) {
        struct cpuid raw = cpuid(leaves[i][0], leaves[i][1]);

        log_note("cpuid: cpu=%u leaf=%#x subleaf=%u eax=0x%08x ebx=0x%08x ecx=0x%08x edx=0x%08x",
                 this_cpu()->index, leaves[i][0], leaves[i][1], raw.eax, raw.ebx, raw.ecx, raw.edx);
    }
    *this_cpu_ptr(&logged) = true;
}

static void enumeration(struct check *c)
{
    const struct {
        bool broken;
        const char *rule;
    } rules[] = {
        {!(c->features & (HAS_MEMORY_OUTPUT | HAS_FABRIC)), "PT, but no kind of output"},
        {c->features & HAS_MANY_ENTRIES && !(c->features & HAS_TOPA),
         "ToPA tables of many entries, but no ToPA"},
        {c->features & HAS_ADDRESS_FILTER && !c->ranges, "an address filter, but no range"},
        {announced_ranges() > ADDRESS_RANGES_MAX, "more address ranges than CTL has fields for"},
        {c->features & HAS_MTC && !c->mtc_frequencies, "MTC, but no value for MTCFreq"},
        {c->features & HAS_PSB_AND_CYC && !(c->cycle_thresholds && c->psb_frequencies),
         "CYC and configurable PSB, but no value for CycThresh or PSBFreq"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
        if (rules[i].broken)
            check_fail(c, "CPUID announces %s", rules[i].rule);
}

/* The bits that stay as the last trace left them, whatever is written. */
static uint64_t left_by_a_trace(uint32_t msr, uint64_t value)
{
    return msr == IA32_RTIT_STATUS ? value & (RTIT_STATUS_FILTER_EN | RTIT_STATUS_CONTEXT_EN) : 0;
}

static void msrs_present(struct check *c)
{
    for (const struct trace_msr *msr = trace_msrs; msr < trace_msrs + TRACE_MSRS; msr++)
        if (has_msr(c, msr->number) && expect_write(c, msr->number, reset_value(c, msr->number)))
            expect_msr(c, msr->number,
                       reset_value(c, msr->number) |
                           left_by_a_trace(msr->number, read_msr(c, msr->number)));
}

/* As the first test found them. The driver has cleared only TraceEn, Error and Stopped. */
static PER_CPU struct first_values {
    bool read[TRACE_MSRS];
    uint64_t values[TRACE_MSRS];
} first_values;

static void read_first_values(void *unused)
{
    struct first_values *first = this_cpu_ptr(&first_values);

    (void)unused;
    for (size_t i = 0; i < TRACE_MSRS; i++)
        first->read[i] = msr_try_read(trace_msrs[i].number, &first->values[i]) == NO_FAULT;
}

static void before_first_test(struct test *t)
{
    static bool done;

    (void)t;
    if (!done && !pt_unavailable())
        smp_call_all(read_first_values, NULL);
    done = true;
}

TEST_OBSERVER(first_values_observer, .before = before_first_test);

/* A value that the CPU takes back and keeps is one that software can have left. */
static void judge_first_value(struct check *c, const struct trace_msr *msr, uint64_t value,
                              struct text *leftovers)
{
    uint64_t now = 0;

    value &= ~left_by_a_trace(msr->number, value);
    if (value == reset_value(c, msr->number) || msr_is_written(msr->number))
        return;
    text_add(leftovers, " %s", REGISTER_TEXT(msr->number, value));
    value &= msr->number == IA32_RTIT_CTL ? ~RTIT_CTL_TRACE_EN : UINT64_MAX;
    if (msr_try_write(msr->number, value) != NO_FAULT ||
        (msr->number == IA32_RTIT_OUTPUT_MASK_PTRS && ~value & RTIT_MASK_RESET) ||
        msr_try_read(msr->number, &now) != NO_FAULT || (now & value) != value)
        check_fail(c, "at boot %s: neither its reset value nor one that can be written",
                   REGISTER_TEXT(msr->number, value));
}

static void reset_values(struct check *c)
{
    const struct first_values *first = this_cpu_ptr(&first_values);
    struct text leftovers = TEXT(TEST_TEXT_MAX);
    struct cpu_set cpus = {0};

    for (size_t i = 0; i < TRACE_MSRS; i++)
        if (has_msr(c, trace_msrs[i].number) && !first->read[i])
            check_error(c, "%s could not be read at boot", trace_msrs[i].name);
        else if (has_msr(c, trace_msrs[i].number))
            judge_first_value(c, &trace_msrs[i], first->values[i], &leftovers);
    cpu_set_add(&cpus, c->index);
    if (leftovers.length && check_ok(c))
        finding_report(&(struct finding){FINDING_TRACE_REGISTERS, "at-boot", .cpus = &cpus},
                       "cpu %u: firmware or a warm reset left trace MSRs programmed:%s", c->index,
                       leftovers.data);
}

PT_TEST(enumeration, 200, "pt.cpuid", "CPUID leaf 14H is consistent", 0);
PT_TEST(msrs_present, 200, "pt.msrs-present", "each MSR that CPUID announces is there", 0);
PT_TEST(reset_values, 200, "pt.reset-values",
        "the MSRs had their reset values at boot, or what firmware wrote", 0);
