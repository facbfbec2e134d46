#include "tests/harness/msr_writes.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
#include "kernel/options/lists.h"
#include "kernel/power/syscore.h"
#include "tests/harness/observer.h"
#include "tests/harness/runner.h"

static struct msr_list writes;

/* The first write that faulted. CPUs start one at a time, so it needs no lock. */
static char refusal[160];

static void write_all(void)
{
    for (size_t i = 0; i < writes.count; i++)
        if (msr_try_write(writes.msrs[i].number, writes.msrs[i].value) && !*refusal) {
            struct text text = text_in(refusal, sizeof(refusal));

            text_add(&text,
                     "wrmsr=%#x:%#lx faults on cpu %u: it lacks that MSR, or refuses the value",
                     writes.msrs[i].number, writes.msrs[i].value, this_cpu()->index);
        }
}

void msr_writes_start(void)
{
    static struct syscore_ops syscore = {.name = "wrmsr", .early_restore = write_all};
    static struct cpu_hotplug_ops hotplug = {.online = write_all};

    msrs_to_write(&writes);
    if (!writes.count)
        return;
    log_note("wrmsr: writes=%s", options.wrmsr);
    log_step("writing the MSRs that wrmsr= names");
    write_all();
    syscore_register(&syscore);
    cpu_hotplug_register(&hotplug);
}

void msr_writes_check(void)
{
    if (*refusal)
        refuse_to_run(refusal);
}

/* Firmware may lock at a wake what it left open at boot. */
static void report_refusal(struct test *t)
{
    if (*refusal)
        test_error(t, "after a wake, %s", refusal);
    *refusal = '\0';
}

TEST_OBSERVER(msr_writes, .after = report_refusal);
