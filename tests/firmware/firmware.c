/*
 * Hazard:   firmware sets the machine up at boot, and forgets part of that at a wake.
 * Stimulus: firmware.sleep, which sleeps with no trace running. The drivers compare the machine
 *           across every sleep of a run, and log each difference as a finding.
 * Failure:  the run has had a finding of the test's kind. A pass says what was compared, and a test
 *           for which nothing could be is skipped.
 */
#include "drivers/acpi/wake.h"
#include "drivers/firmware/device_audit.h"
#include "drivers/firmware/machine_check.h"
#include "drivers/firmware/register_audit.h"
#include "drivers/firmware/sleep_time.h"
#include "kernel/options/options.h"
#include "kernel/time/clock.h"
#include "tests/harness/sleep/engine.h"

static unsigned timed_wakes;

static void count_timed_wake(struct cycle *cycle)
{
    timed_wakes += cycle_slept(cycle) && last_wake().timed;
}

static void sleep_and_compare(struct test *t)
{
    sleep_test(t, chosen_state(), NULL, &(struct scenario){.judge = count_timed_wake});
    test_summary(t, "The machine slept in %s and woke. The other tests judge what changed.",
                 chosen_state()->title);
}

/* `unchecked` is NULL, or why the run could have had no such finding. */
static void judge(struct test *t, enum finding_kind kind, const char *unchecked)
{
    uint64_t count = finding_count(kind);

    if (count == 1)
        test_fail(t, "%s", finding_latest(kind));
    else if (count)
        test_fail(t, "%lu findings; the last: %s", count, finding_latest(kind));
    else if (unchecked)
        test_skip(t, "not checked: %s", unchecked);
    else
        test_pass(t);
}

static void judge_registers(struct test *t, enum finding_kind kind, const char *what)
{
    struct audit_coverage coverage = register_audit_coverage(kind);
    struct text more = TEXT(TEST_TEXT_MAX);

    if (kind == FINDING_LOCK)
        text_add(&more, " Of the locks, %u were closed at boot and %u were open from the start.",
                 coverage.locks_closed, coverage.locks_open);
    if (coverage.unread)
        text_add(&more, " Not checked: %u that this machine lacks or hides.", coverage.unread);
    if (coverage.unknown_chipset)
        text_add(&more, " Not checked: the locks of the host bridge or chipset, which is %s.",
                 feature_on(FEATURE_CHIPSET) ? "unknown to ptwake" : "left out by disable=chipset");
    judge(t, kind,
          coverage.locks_lost ? "a lock that was closed at boot could not be read after the wake"
          : coverage.compared ? NULL
          : feature_on(FEATURE_MSR_AUDIT) ? "no such register was read across a sleep"
                                          : "disable=msr-audit");
    test_summary(t, "Unchanged after the wake: %s, in %u register%s.%s", what, coverage.compared,
                 coverage.compared == 1 ? "" : "s", more.data);
}

#define FIRMWARE_TEST(function, name, description)                          \
    TEST(function, 710, "firmware." name, description, .needs = NEED_SLEEP, \
         .selection = SELECT_BY_SUITE, .control = "firmware.sleep")

#define REGISTER_TEST(kind, name, what, description) \
    static void judge_##kind(struct test *t)         \
    {                                                \
        judge_registers(t, FINDING_##kind, what);    \
    }                                                \
    FIRMWARE_TEST(judge_##kind, name, description)

static void memory(struct test *t)
{
    judge(t, FINDING_MEMORY, chosen_state()->loses_memory ? "RAM has no power in S4" : NULL);
    test_summary(t, "Firmware changed none of the free RAM that scan= chose to watch.");
}

static void devices(struct test *t)
{
    struct device_coverage coverage = device_audit_coverage();

    judge(t, FINDING_DEVICES, coverage.compared ? NULL : "no PCI device was read across a sleep");
    test_summary(t, "PCI functions that came back: %u. Not checked, behind bridges: %u.",
                 coverage.compared, coverage.unreached);
}

static void clock(struct test *t)
{
    judge(t, FINDING_CLOCK, timed_wakes ? NULL : "the RTC timed no sleep");
}

static void machine_check(struct test *t)
{
    judge(t, FINDING_MACHINE_CHECK, machine_check_has_banks() ? NULL : "no bank was read");
}

static void wake(struct test *t)
{
    judge(t, FINDING_WAKE, timed_wakes ? NULL : "the RTC timed no sleep");
}

static void slow(struct test *t)
{
    struct sleep_times times = sleep_times();

    judge(t, FINDING_SLOW, times.sleeps ? NULL : "no sleep was timed");
    test_summary(t, "The longest suspend took %lu ms and the longest resume %lu, %s.",
                 times.longest_suspend / MILLISECOND, times.longest_resume / MILLISECOND,
                 times.has_firmware_times ? "with firmware's own share"
                                          : "without firmware's own share, which it does not tell");
}

static void acpi(struct test *t)
{
    judge(t, FINDING_ACPI, NULL);
}

/* clang-format off */
TEST(sleep_and_compare, 700, "firmware.sleep", "the machine sleeps and wakes, for the other firmware tests to judge",
     .needs = NEED_SLEEP, .selection = SELECT_BY_SUITE, .sleeps = SLEEPS_EACH_CYCLE);
REGISTER_TEST(LOCK, "lock", "the locks", "security locks that were closed at boot are closed at the wake");
REGISTER_TEST(SMRR, "smrr", "SMM's range", "the registers that guard SMM's memory come back on every CPU");
FIRMWARE_TEST(memory, "memory", "firmware changes no free RAM in the sleep");
REGISTER_TEST(MICROCODE, "microcode", "the microcode", "every CPU has the same microcode as at boot");
REGISTER_TEST(CPUID, "cpuid", "CPUID", "every CPU shows the same features as at boot");
REGISTER_TEST(MTRR, "mtrr", "the MTRRs", "the MTRRs come back, and are the same on every CPU");
REGISTER_TEST(POWER, "power", "the power set-up", "the thermal, power, turbo and C-state set-up comes back");
REGISTER_TEST(MSR, "msr", "other MSRs", "IA32_MISC_ENABLE, the prefetchers and the MSRs of audit= come back");
FIRMWARE_TEST(devices, "devices", "the same PCI devices are there, and the TPM and the embedded controller answer");
FIRMWARE_TEST(clock, "clock", "firmware does not set the RTC at the wake");
FIRMWARE_TEST(machine_check, "machine-check", "no machine-check bank holds an error");
FIRMWARE_TEST(wake, "wake", "the machine wakes when its alarm rings");
FIRMWARE_TEST(slow, "slow", "no suspend or resume takes longer than slow=");
FIRMWARE_TEST(acpi, "acpi", "firmware's tables are whole, and its sleep and wake methods run");
/* clang-format on */
