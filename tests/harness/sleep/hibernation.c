/*
 * Hibernation to RAM, which is not ACPI S4. One sleep ends twice, and is judged each time: when the
 * image has been made, and when the boot after a warm reset has restored it. Such a reset keeps
 * most registers, so software then puts the subject's to their reset values.
 */
#include "drivers/acpi/aml.h"
#include "drivers/clock/rtc_mark.h"
#include "kernel/cpu/saved_state.h"
#include "kernel/log/console.h"
#include "kernel/options/options.h"
#include "kernel/power/hibernate.h"
#include "kernel/record/recorder.h"
#include "tests/harness/runner.h"
#include "tests/harness/sleep/image.h"

/* Each is a whole boot, and may write to firmware's flash. */
#define RESETS_MAX UINT64_C(3)

unsigned announced_resets;

/* It is true in the image, and false in the kernel that made it. */
static bool restored;

struct attempt {
    struct cycle *cycle;
    struct text *why;
};

static void make_image(void *context)
{
    struct attempt *attempt = context;
    struct cycle *cycle = attempt->cycle;
    bool stopped = SUBJECT_PASSES(cycle, expect_stopped, "as its buffer is to be copied");

    restored = true;

    bool made = stopped && hibernate_make_image(pages_to_leave_out(cycle->watch), false);

    /* The kernel in the image never gets here. This one keeps its registers, as it should. */
    restored = false;
    cycle->effect = STATE_KEEPS_REGISTERS;
    if (made)
        cpu_wake_entry();
    if (stopped)
        text_add(attempt->why, "the memory in use is too large for the image, or lies above 4 GiB");
}

static void after_restore(struct cycle *cycle, const struct probe_point *point)
{
    if (point != &probe_wake_first || !restored)
        return;
    announced_resets++;
    SUBJECT_STEP(cycle, reset);
    refill_after_boot(cycle);
}

static bool enter(struct cycle *cycle, struct text *why)
{
    restored = false;
    sleep_in_software(make_image, &(struct attempt){cycle, why}, why);
    test_context(cycle->t, "cycle %lu: after the %s", cycle->number, restored ? "restore" : "copy");
    if (restored && sleep_platform())
        acpi_succeeded("entering ACPI mode again", acpi_enable());
    return !why->length;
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

/* The restored kernel has forgotten the first return, but is there only if that went well. */
static void after_cycle(struct cycle *cycle)
{
    if (test_ok(cycle->t) && !restored)
        reset_machine(cycle->t);
    if (!test_ok(cycle->t))
        cycle->last = cycle->number;
}

static bool open(struct test *t)
{
    if (hibernation_loss.reason) {
        announced_resets++;
        test_skip(t, "%s", hibernation_loss.reason);
    } else if (!hibernate_reserve(IMAGE_GROWTH_BYTES)) {
        test_skip(t, "too little RAM is free below 4 GiB to hold the image");
    }
    return test_ok(t);
}

const struct sleep_state state_hibernation = {
    .name = "hibernation",
    .title = "hibernation",
    .effect = STATE_REPLACES_REGISTERS,
    .most_cycles = RESETS_MAX,
    .open = open,
    .close = hibernate_release,
    .enter = enter,
    .at_probe = after_restore,
    .after_cycle = after_cycle,
};
