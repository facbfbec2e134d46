#include "tests/pt/check.h"

#include "drivers/irq/lapic.h"
#include "drivers/pt/pt.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trap.h"
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "kernel/options/lists.h"
#include "kernel/sched/thread.h"
#include "tests/pt/explain.h"
#include "tests/pt/msrs.h"

/* With traces from every CPU, a large machine would use up traces_kib on the first few tests. */
enum { SAMPLE_CPUS = 4 };

static PER_CPU struct check *volatile current;

bool check_fail(struct check *c, const char *format, ...)
{
    struct text why = TEXT(TEST_TEXT_MAX);

    text_add_caller_args(&why, format);
    if (check_ok(c)) {
        explain_failure(c); /* first, since onfail=halt ends the run at the verdict */
        test_fail(&c->test, "%s", why.data);
    }
    return false;
}

bool check_error(struct check *c, const char *format, ...)
{
    struct text why = TEXT(TEST_TEXT_MAX);

    text_add_caller_args(&why, format);
    if (check_ok(c))
        test_error(&c->test, "%s", why.data);
    return false;
}

/* Not through test_skip(), which would log a line for each CPU. */
bool check_skip(struct check *c, const char *why)
{
    if (check_ok(c)) {
        c->skipped = why;
        c->test.verdict = VERDICT_SKIP;
    }
    return false;
}

void check_case(struct check *c, const char *format, ...)
{
    struct text name = TEXT(sizeof(c->test.context));

    text_add_caller_args(&name, format);
    test_context(&c->test, "cpu %u: %s", c->index, name.data);
}

bool check_judged(struct check *c, enum verdict verdict)
{
    if (verdict != VERDICT_PASS)
        (verdict == VERDICT_FAIL ? check_fail : check_error)(c, "%s", c->why.data);
    c->why = text_in(c->why.data, c->why.capacity);
    return check_ok(c);
}

void check_note(const struct check *c, const char *format, ...)
{
    struct text note = TEXT(TEST_TEXT_MAX);

    text_add_caller_args(&note, format);
    if (c->is_sample)
        log_note("%s: cpu %u: %s", c->test.definition->name, c->index, note.data);
}

bool check_judged_unless(struct check *c, enum verdict verdict, enum erratum erratum)
{
    if (verdict == VERDICT_FAIL && erratum_tolerate(&c->test, erratum))
        verdict = VERDICT_PASS;
    else if (verdict == VERDICT_FAIL)
        text_add(&c->why, "; compare erratum %s", erratum_name(erratum));
    return check_judged(c, verdict);
}

bool check_fail_unless(struct check *c, enum erratum erratum, const char *what)
{
    text_add(&c->why, "%s", what);
    return check_judged_unless(c, VERDICT_FAIL, erratum);
}

static void handle_nmi(struct trap_frame *frame)
{
    struct check *c = *this_cpu_ptr(&current);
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

/* A PMI that was lost leaves its bit set in IA32_PERF_GLOBAL_STATUS. */
static void reset_hardware(void)
{
    trace_msrs_reset();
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

struct job {
    struct check check;
    void (*run)(struct check *c);
    uint64_t features;
    uint64_t previous_features; /* of the CPU before */
};

static void run_here(void *context)
{
    struct job *job = context;
    struct check *c = &job->check;

    log_cpuid_once();
    if (!check_read_cpuid(c))
        check_skip(c, "the CPU has no Intel PT");
    else if (job->features & ~c->features)
        check_skip(c, missing_feature(job->features & ~c->features));
    if (!check_ok(c))
        return;
    c->is_sample |= c->features != job->previous_features;
    pt_borrow_hardware();
    reset_hardware();
    c->traits = *trace_traits();
    *this_cpu_ptr(&current) = c;
    job->run(c);
    reset_hardware();
    *this_cpu_ptr(&current) = NULL;
    pt_return_hardware();
    check_free(c);
}

static void log_errata_once(void)
{
    static bool logged;

    for (enum erratum erratum = 0; erratum < ERRATA && !logged; erratum++)
        if (cpu_may_have(erratum))
            log_note("errata: known for this model: %s", erratum_name(erratum));
    logged = true;
}

/* The test gets the worst verdict of its checks, with the first reason for it. */
static void merge(struct test *t, const struct check *c, struct failures *failures)
{
    t->random = c->test.random;
    if (!c->skipped && c->test.verdict > t->verdict) {
        t->verdict = c->test.verdict;
        memcpy(t->reason, c->test.reason, sizeof(t->reason));
    }
    if (c->test.verdict == VERDICT_FAIL) {
        failures->counts[c->core_type]++;
        cpu_set_add(&failures->cpus[c->core_type], c->index);
    }
}

void check_each_cpu(struct test *t, void (*check)(struct check *c), uint64_t features)
{
    static struct nmi_handler nmi = {.run = handle_nmi};
    const char *skipped = "on_cpus= names no CPU of this machine";
    struct failures failures = {0};
    uint64_t previous_features = 0;
    unsigned chosen = 0, skips = 0;

    log_errata_once();
    nmi_add_handler(&nmi);
    for_each_cpu (index) {
        if (!cpu_is_chosen(index))
            continue;

        struct job job = {.check = {.test = *t,
                                    .index = index,
                                    .is_sample = chosen++ < SAMPLE_CPUS,
                                    .failures = &failures,
                                    .why = TEXT(TEST_TEXT_MAX)},
                          .run = check,
                          .features = features,
                          .previous_features = previous_features};
        struct check *c = &job.check;

        c->test.verdict = VERDICT_NONE;
        test_context(&c->test, "cpu %u", index);
        if (index)
            test_step(&c->test, "starting");
        if (!thread_run_on(index, run_here, &job))
            check_error(c, "the CPU is offline");
        merge(t, c, &failures);
        previous_features = c->features;
        skips += c->skipped != NULL;
        skipped = c->skipped ? c->skipped : skipped;
    }
    nmi_remove_handler(&nmi);
    name_failed_cpus(t, &failures, chosen - skips);
    if (skips == chosen)
        test_skip(t, "%s", skipped);
    else if (skips)
        log_note("%s: skipped on %u of %u CPUs: %s", t->definition->name, skips, chosen, skipped);
    test_pass(t);
}
