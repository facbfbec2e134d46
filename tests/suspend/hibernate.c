/*
 * Hazard:   a hibernation image is taken between the suspend and resume callbacks, and that one
 *           sleep ends twice: with the trace MSRs as they were, and after a boot that lost them.
 * Stimulus: a snapshot; then a warm reset, from which the boot path restores it. Such a reset keeps
 *           most trace MSRs, so software then puts them to their reset values.
 * Failure:  a trace that runs while its buffer is copied; or as in modes.c, at either end.
 * The image stays in RAM and firmware is told nothing: a pass says nothing of ACPI S4.
 */
#include "kernel/power/hibernate.h"
#include "drivers/acpi/aml.h"
#include "drivers/clock/rtc_mark.h"
#include "kernel/cpu/saved_state.h"
#include "kernel/log/console.h"
#include "kernel/options/options.h"
#include "kernel/record/recorder.h"
#include "tests/harness/runner.h"
#include "tests/suspend/exhibits.h"
#include "tests/suspend/trial.h"

/* Each is a whole boot, and may write to firmware's flash. */
#define RESETS_MAX UINT64_C(3)

/* What the rig takes after the image's room was set aside. */
#define RIG_BYTES (6 * MIB)

/* What a boot is free to overwrite, and no image holds. */
#define BOOT_ZONES (BIT(ZONE_PAGE_ZERO) | BIT(ZONE_LOW) | BIT(ZONE_FREE))

/* The cycle, for callbacks that take no argument. */
static struct cycle *current;
static bool restored;

static struct memory_map *pages_to_leave_out(const struct watch *watch)
{
    static struct memory_map map;

    map.count = 0;
    for (size_t i = 0; i < watch->watched_count; i++)
        if (watch->watched[i].zone == ZONE_FREE)
            memory_map_add(&map, watch->watched[i].span.start, watch->watched[i].span.size,
                           MEMORY_FREE);
    if (injected(INJECT_THIN_IMAGE)) {
        memory_map_add(&map, watch->decoy, DECOY_SIZE, MEMORY_FREE);
        memory_map_add(&map, watch->buffers[0].start, watch->buffers[0].size, MEMORY_FREE);
    }
    return &map;
}

static void take_snapshot(unsigned seconds, struct text *error)
{
    struct evidence *e = &boot_tracer(current)->evidence;
    uint64_t ctl = registers_read().ctl;
    bool taken = false;

    (void)seconds;
    restored = true;
    if (ctl & RTIT_CTL_TRACE_EN)
        test_fail(current->t, "the trace is still running as its buffer is to be copied: CTL=%#lx",
                  ctl);
    else if (!(taken = hibernate_snapshot(pages_to_leave_out(current->rig->watch))))
        text_add(error, "the memory in use is too large for the image, or lies above 4 GiB");

    /* The kernel in the image never gets here. This one keeps its registers, as it should. */
    restored = false;
    if (e->stage == STAGE_SLEEPING)
        e->stage = STAGE_RESUMING;
    if (taken)
        cpu_wake_entry();
}

static void after_restore(struct cycle *cycle, const struct probe_point *point)
{
    struct evidence *e = &boot_tracer(cycle)->evidence;
    struct damage by_boot = {0};

    if (point != &probe_wake_first || !restored)
        return;
    announced_resets++;
    registers_log("reset", 0, &e->at_wake);
    registers_reset();
    e->at_wake = registers_read();
    watch_check(cycle->rig->watch, true, SUSPECT_NO_TRACE, &by_boot);
    if (by_boot.unexplained.zones & ~BOOT_ZONES)
        test_error(cycle->t, "the restore did not bring back the tables, guard pages and decoy");
}

static void go_down(struct cycle *cycle)
{
    struct text why = TEXT(TEST_TEXT_MAX);
    uint64_t number = *(const uint64_t *)cycle->context;

    current = cycle;
    restored = false;
    test_step(cycle->t, "taking the snapshot");
    sleep_through(&(struct platform_sleep_ops){.enter = take_snapshot}, 0, &why);
    test_context(cycle->t, "cycle %lu: after the %s", number, restored ? "restore" : "snapshot");
    test_step(cycle->t, "awake again");
    if (why.length)
        test_error(cycle->t, "%s", why.data);
    if (restored && sleep_platform())
        acpi_succeeded("entering ACPI mode again", acpi_enable());
}

/* Returns only if it would be wrong to reset. */
static void reset_machine(struct test *t)
{
    enum standing standing = run_standing();

    if (standing >= STANDING_ERROR && !console_survives_sleep())
        return test_skip(t,
                         "an earlier test went wrong, and a reset could lose the only log of it");
    if (recorder_run() && recorder_run()->variable_status)
        return test_skip(t, "firmware refused the variable that tells the next boot to go on");

    uint32_t mark = rtc_mark_set(standing);

    if (!mark)
        return test_skip(t, "the RTC does not keep the mark that tells the next boot to go on");
    test_step(t, "resetting the machine");
    hibernate_reset(mark);
}

static void hibernate_once(struct test *t, struct rig *rig, uint64_t number)
{
    static const struct scenario scenario = {go_down, .changes_registers = true,
                                             .at_probe = after_restore};
    struct cycle cycle = {.t = t, .rig = rig, .scenario = &scenario, .context = &number};

    trial_announce(t, number);
    trial_cycle(&cycle, number); /* returns twice */
    if (!test_ok(t))
        return;
    /* The restored kernel has forgotten the first return, but is there only if that went well. */
    if (!restored)
        reset_machine(t);
    else if (number == 1)
        export_traces(&cycle);
}

static void run_cycles(struct test *t)
{
    struct rig *rig = rig_create(t, 1);

    if (!rig)
        return;
    if (rig_equip(rig, t, &snapshot_topa, 1)) {
        for (uint64_t number = 1; number <= MIN(options.cycles, RESETS_MAX) && test_ok(t); number++)
            hibernate_once(t, rig, number);
        watch_log_coverage(rig->watch);
        test_summary(t,
                     "The trace went on after a snapshot, and again when a new boot had restored "
                     "it from RAM. Software put the trace registers to their reset values, since "
                     "a warm reset keeps most of them. That is not ACPI S4.");
        test_pass(t);
    }
    rig_destroy(rig);
}

static void hibernate(struct test *t)
{
    if (hibernation_loss.reason) {
        announced_resets++;
        return test_skip(t, "%s", hibernation_loss.reason);
    }
    if (!hibernate_reserve(RIG_BYTES))
        return test_skip(t, "too little RAM is free below 4 GiB to hold the image");
    run_cycles(t);
    hibernate_release();
}

/* Late, since a kernel that is lost takes all that it knew of earlier tests with it. */
TEST(hibernate, 998, "suspend.hibernate",
     "the trace goes on after a snapshot, and after a reboot restores it from RAM; not ACPI S4",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset", .resets = true);
