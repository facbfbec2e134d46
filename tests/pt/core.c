#include "tests/pt/core.h"

#include "drivers/irq/lapic.h"
#include "drivers/pt/pt.h"
#include "kernel/cpu/identity.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trap.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/sched/thread.h"
#include "tests/pt/msrs.h"

/* With traces from every CPU, a large machine would use up traces_kib on the first few tests. */
enum { EXPORTING_CPUS = 4 };

static PER_CPU struct core *volatile current;

static void end_check(struct core *c, enum verdict verdict, const char *why)
{
    if (c->ended)
        return;
    c->ended = true;
    c->failed = verdict == VERDICT_FAIL;
    (c->failed ? test_fail : test_error)(c->test, "%s%s", c->doing, why);
}

#define DEFINE_ENDING(function, verdict)                   \
    bool function(struct core *c, const char *format, ...) \
    {                                                      \
        struct text why = TEXT(TEST_TEXT_MAX);             \
                                                           \
        text_add_caller_args(&why, format);                \
        end_check(c, verdict, why.data);                   \
        return false;                                      \
    }

DEFINE_ENDING(core_fail, VERDICT_FAIL)
DEFINE_ENDING(core_error, VERDICT_ERROR)

bool core_skip(struct core *c, const char *why)
{
    if (!c->ended)
        c->skipped = why;
    c->ended = true;
    return false;
}

void core_doing(struct core *c, const char *format, ...)
{
    struct text doing = text_in(c->doing, sizeof(c->doing));

    text_add_caller_args(&doing, format);
    text_add(&doing, ": ");
}

bool core_judged(struct core *c, enum verdict verdict)
{
    if (verdict != VERDICT_PASS)
        end_check(c, verdict, c->why.data);
    c->why = text_in(c->why.data, c->why.capacity);
    return !c->ended;
}

bool cpu_may_have(enum erratum erratum)
{
    struct cpu_identity cpu;

    cpu_identify(&cpu);
    return options.errata == ERRATA_KNOWN && erratum_affects(erratum, cpu.family, cpu.model);
}

bool core_tolerates(struct core *c, enum erratum erratum)
{
    if (!cpu_may_have(erratum))
        return false;
    log_note("erratum: %s: cpu %u: tolerated %s", c->test->definition->name, c->index,
             erratum_name(erratum));
    return true;
}

bool core_judged_unless(struct core *c, enum verdict verdict, enum erratum erratum)
{
    if (verdict == VERDICT_FAIL && core_tolerates(c, erratum))
        verdict = VERDICT_PASS;
    else if (verdict == VERDICT_FAIL)
        text_add(&c->why, "; compare erratum %s", erratum_name(erratum));
    return core_judged(c, verdict);
}

bool core_excuses(struct core *c, enum erratum erratum, const char *what)
{
    text_add(&c->why, "%s", what);
    return core_judged_unless(c, VERDICT_FAIL, erratum);
}

static void handle_nmi(struct trap_frame *frame)
{
    struct core *c = *this_cpu_ptr(&current);
    uint64_t status = 0;

    (void)frame;
    if (!c)
        return;
    if (c->has_global_status && msr_read(IA32_PERF_GLOBAL_STATUS) & GLOBAL_STATUS_TOPA_PMI) {
        msr_try_read(IA32_RTIT_STATUS, &status);
        msr_try_write(IA32_PERF_GLOBAL_STATUS_RESET, GLOBAL_STATUS_TOPA_PMI);
        c->seen.status = status;
        c->seen.stuck = msr_read(IA32_PERF_GLOBAL_STATUS) & GLOBAL_STATUS_TOPA_PMI;
        c->seen.pmis++;
        lapic_unmask_pmi();
    }
    c->seen.nmis++;
}

/* A PMI that never came leaves its bit set. */
static void reset_hardware(void)
{
    msrs_reset();
    msr_try_write(IA32_PERF_GLOBAL_STATUS_RESET, GLOBAL_STATUS_TOPA_PMI);
    lapic_unmask_pmi();
}

static const char *missing_feature(uint64_t missing)
{
    static const struct {
        uint64_t feature;
        const char *reason;
    } reasons[] = {
        {HAS_TOPA, "the CPU has no ToPA output"},
        {HAS_MANY_ENTRIES, "the CPU takes one region for each ToPA table"},
        {HAS_SINGLE_RANGE, "the CPU has no single-range output"},
        {HAS_CR3_FILTER, "the CPU has no CR3 filter"},
        {HAS_PSB_AND_CYC, "the CPU has no configurable PSB and no cycle counts"},
        {HAS_ADDRESS_FILTER, "the CPU has no address filter"},
        {HAS_MTC, "the CPU has no MTC packets"},
        {HAS_PTWRITE, "the CPU has no PTWRITE"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
        if (missing & reasons[i].feature)
            return reasons[i].reason;
    return "the CPU lacks a feature of CPUID leaf 14H";
}

/* The latest trace of a check that failed, for a person to read. */
static void export_evidence(const struct core *c)
{
    const struct capture *capture = &c->capture;

    if (capture->size)
        trace_export(c->test, &(struct trace_export){.cpu = c->index,
                                                     .bytes = capture->bytes,
                                                     .size = capture->size,
                                                     .mid_stream = capture->mid_stream,
                                                     .cut_short = capture->cut_short});
}

struct job {
    struct core core;
    void (*check)(struct core *c);
    uint64_t features;
    uint64_t previous_features; /* of the CPU before */
};

static void run_here(void *context)
{
    struct job *job = context;
    struct core *c = &job->core;

    log_cpuid_once();
    if (!core_read_cpuid(c))
        core_skip(c, "the CPU has no Intel PT");
    else if (job->features & ~c->features)
        core_skip(c, missing_feature(job->features & ~c->features));
    if (c->ended)
        return;
    c->exports = c->index < EXPORTING_CPUS || c->features != job->previous_features;
    pt_borrow_hardware();
    reset_hardware();
    *this_cpu_ptr(&current) = c;
    job->check(c);
    reset_hardware();
    *this_cpu_ptr(&current) = NULL;
    pt_return_hardware();
    if (c->failed)
        export_evidence(c);
    guarded_free_all(&c->memory);
}

static void log_errata_once(void)
{
    static bool logged;

    for (enum erratum erratum = 0; erratum < ERRATA && !logged; erratum++)
        if (cpu_may_have(erratum))
            log_note("errata: known for this model: %s", erratum_name(erratum));
    logged = true;
}

void run_on_each_core(struct test *t, void (*check)(struct core *c), uint64_t features)
{
    static struct nmi_handler nmi = {.run = handle_nmi};
    const char *skipped = NULL;
    uint64_t previous_features = 0;
    unsigned skips = 0;

    log_errata_once();
    nmi_add_handler(&nmi);
    for_each_cpu (index) {
        struct job job = {.core = {.test = t, .index = index, .why = TEXT(TEST_TEXT_MAX)},
                          .check = check,
                          .features = features,
                          .previous_features = previous_features};

        test_context(t, "cpu %u", index);
        if (index)
            test_step(t, "starting");
        if (!thread_run_on(index, run_here, &job))
            test_error(t, "the CPU is offline");
        previous_features = job.core.features;
        skips += job.core.skipped != NULL;
        skipped = job.core.skipped ? job.core.skipped : skipped;
    }
    nmi_remove_handler(&nmi);
    t->context[0] = '\0';
    if (skips == cpu_count())
        test_skip(t, "%s", skipped);
    else if (skips)
        log_note("%s: skipped on %u of %u CPUs: %s", t->definition->name, skips, cpu_count(),
                 skipped);
    test_pass(t);
}
