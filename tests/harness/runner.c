/* The kernel's payload: it runs the selected tests, and reports them as KTAP. */
#include "tests/harness/runner.h"

#include "drivers/firmware/sleep_time.h"
#include "kernel/cpu/smp.h"
#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/log/console.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/options/lists.h"
#include "kernel/options/options.h"
#include "kernel/payload.h"
#include "kernel/power/phase.h"
#include "kernel/record/recorder.h"
#include "tests/harness/briefing.h"
#include "tests/harness/crash.h"
#include "tests/harness/header.h"
#include "tests/harness/lost_image.h"
#include "tests/harness/msr_writes.h"
#include "tests/harness/needs.h"
#include "tests/harness/observer.h"
#include "tests/harness/plan.h"
#include "tests/harness/pt/trace_export.h"
#include "tests/harness/scope.h"
#include "tests/harness/unused_options.h"

extern const struct test_case tests_start[], tests_end[];

static struct plan plan;
static size_t test_number;
static bool image_was_lost, has_command_line;

void refuse_to_run(const char *why)
{
    log_note("usage: %s", why);
    log_line("Bail out! %s", why);
    end_run(STATUS_USAGE);
}

/* For options that are well formed, and yet cannot be obeyed. */
static void refuse_options(struct text *why)
{
    text_add(why, "; the options come from ptwake.cfg%s",
             has_command_line ? " and the command line" : "");
    refuse_to_run(why->data);
}

static void warn_of_unused_options(void)
{
    struct text names = TEXT(OPTION_VALUE_MAX);

    add_unused_options(&names, &plan, &options);
    if (!names.length)
        return;
    log_note("ignored: options=%s", names.data);
    briefing_warn("no selected test uses these options: %s%s", names.data,
                  options.cycles > 1 && !plan_includes(&plan, "suspend.*,firmware.*")
                      ? "; loop=N repeats any test"
                      : "");
}

void payload_begin(const struct boot_info *boot, const char *usage_error)
{
    struct text error = TEXT(OPTION_ERROR_MAX);

    identify_platform(boot);
    has_command_line = boot->command_line_size;
    if (*options.wrmsr && boot->secure_boot)
        text_add(&error, "wrmsr= is refused under Secure Boot, which a write to an MSR could undo");
    else if (!usage_error)
        plan_select(&plan, tests_start, tests_end - tests_start, &options, &error);
    image_was_lost = lost_image_go_on(&plan);
    if (image_was_lost)
        return;

    log_line("KTAP version 1");
    log_line("1..%zu", plan.count);
    if (usage_error)
        refuse_to_run(usage_error);
    if (error.length)
        refuse_options(&error);
    log_run_header();
    warn_of_unused_options();
}

void payload_name_machine(const struct boot_info *boot)
{
    if (!image_was_lost)
        log_machine_header(boot);
}

void payload_prepare(void)
{
    lost_image_end_s4();
    msr_writes_start();
}

static void check_chosen_cpus(void)
{
    struct text why = TEXT(OPTION_ERROR_MAX);

    for (unsigned index = 0; *options.on_cpus && index < CPUS_MAX; index++)
        if (!cpu_is_online(index) && cpu_is_chosen(index)) {
            text_add(&why, "on_cpus=%s: cpu %u is not among the %u that are online, counted from 0",
                     options.on_cpus, index, cpu_online_count());
            refuse_options(&why);
        }
}

/* A test's choices depend on its name, not on which others run, so one can be replayed alone. */
static uint64_t seed_for(const char *name)
{
    uint64_t seed = options.seed;

    for (; *name; name++)
        seed = random_next(&seed) + *name;
    return seed;
}

/* A pass is worth something only if the same run could have seen the bug. */
static void require_control(struct test *t, const char *name)
{
    const struct planned_test *control = plan_find(&plan, name);

    if (control && control->verdict == VERDICT_SKIP)
        test_skip(t, "nothing went wrong, but %s was skipped, so nothing could have", name);
    else if (!control || control->verdict != VERDICT_PASS)
        test_error(t, "nothing was seen to go wrong, but %s did not show that it would be", name);
}

static bool is_soak(const struct test_case *test)
{
    return test->sleeps == SLEEPS_IN_A_SOAK;
}

/* A soak that went on after a hang has not passed, however well the rest of it goes. */
static void count_earlier_hangs(struct test *t)
{
    const struct record_run *run = recorder_run();
    unsigned total = 0;

    for (unsigned phase = 0; run && phase < RECORD_PHASES; phase++)
        if (run->hangs[phase]) {
            log_note("hangs: phase=%s count=%u", phase_name(phase), run->hangs[phase]);
            total += run->hangs[phase];
        }
    if (total)
        test_error(t, "the machine hung or reset %u time%s earlier in this soak", total,
                   total == 1 ? "" : "s");
}

static void run_once(struct test *t)
{
    test_step(t, "starting");
    crash_if_injected();
    for_each_observer (observer)
        if (observer->before)
            observer->before(t);
    t->definition->run(t);
    t->context[0] = '\0';
    for_each_observer (observer)
        if (observer->after)
            observer->after(t);
    if (t->verdict == VERDICT_NONE)
        test_error(t, "the test gave no verdict");
}

static bool was_stopped(struct test *t)
{
    if (stop_requested())
        test_error(t, "the run was stopped by the power button");
    return t->verdict == VERDICT_ERROR;
}

static void run_test(struct test *t, const struct planned_test *planned)
{
    const struct test_case *test = t->definition;
    const char *missing = unmet_need(planned->needs);
    uint64_t rounds = plan_standing(&plan) < STANDING_ERROR ? planned->rounds : 1;

    if (missing) {
        test_skip(t, "%s", missing);
        return;
    }
    log_note("test: name=%s", test->name);
    finding_set_test(test->name);
    for (uint64_t round = 1; round <= rounds && test_ok(t) && !was_stopped(t); round++) {
        t->verdict = VERDICT_NONE;
        t->round = rounds > 1 ? round : 0;
        run_once(t);
    }
    if (rounds > 1)
        log_note("loop: rounds=%lu of=%lu", t->round, rounds);
    t->round = 0;
    finding_log_repeats();
    sleep_time_log_totals();
    finding_set_test(NULL);
    if (is_soak(test))
        count_earlier_hangs(t);
    if (t->verdict == VERDICT_PASS && planned->control)
        require_control(t, planned->control);
}

static void log_result(size_t number, const struct test *t)
{
    const char *name = t->definition->name;

    if (t->verdict == VERDICT_PASS) {
        if (*t->summary)
            log_note("summary: %s", t->summary);
        log_line("ok %zu %s", number, name);
    } else if (t->verdict == VERDICT_SKIP) {
        log_line("ok %zu %s # SKIP %s", number, name, t->reason);
    } else {
        log_line("not ok %zu %s # %s %s", number, name,
                 t->verdict == VERDICT_FAIL ? "FAIL" : "ERROR", t->reason);
    }
}

void halt_if_asked(const struct test *t)
{
    if (options.onfail != ONFAIL_HALT || t->verdict < VERDICT_ERROR)
        return;
    console_seize(); /* the failure may have come in the middle of a sleep */
    log_result(test_number, t);
    log_line("Bail out! halted at the first failure, as onfail=halt asks");
    end_run(t->verdict == VERDICT_FAIL ? STATUS_FAIL : STATUS_ERROR);
}

enum standing run_standing(void)
{
    return plan_standing(&plan);
}

static void log_verdict(enum exit_status status)
{
    struct text caveat = TEXT(64), traces = TEXT(64);
    size_t passed = plan_count_verdicts(&plan, VERDICT_PASS);
    size_t failed = plan_count_verdicts(&plan, VERDICT_FAIL);
    size_t errors = plan_count_verdicts(&plan, VERDICT_ERROR);
    size_t skipped = plan_count_verdicts(&plan, VERDICT_SKIP);

    trace_add_caveat(&caveat);
    trace_add_counts(&traces);
    log_run_identity();
    log_scope(&plan);
    log_note("counts: verdict=%s passed=%zu failed=%zu errors=%zu skipped=%zu%s",
             status_word(status), passed, failed, errors, skipped, traces.data);
    log_note("verdict: %s on %s: %zu passed, %zu failed, %zu could not judge, %zu skipped%s",
             status_word(status), platform_kind(), passed, failed, errors, skipped, caveat.data);
}

enum exit_status payload_run(void)
{
    msr_writes_check();
    check_chosen_cpus();
    if (!image_was_lost)
        log_started_header();
    recorder_checkpoint();
    log_briefing(&plan);
    for (size_t i = 0; i < plan.count; i++) {
        const struct test_case *test = plan.tests[i].definition;
        struct test t = {.definition = test, .random = seed_for(test->name)};

        test_number = plan.forgotten + i + 1;
        record_test(test->name, is_soak(test));
        run_test(&t, &plan.tests[i]);
        halt_if_asked(&t);
        log_result(test_number, &t);
        record_test("", false);
        recorder_checkpoint();
        plan.tests[i].verdict = t.verdict;
        plan.tests[i].traced_across_sleep = t.traced_across_sleep;
    }

    enum exit_status status = plan_exit_status(&plan);

    if (image_was_lost)
        return lost_image_verdict(status);
    log_verdict(status);
    return status;
}
