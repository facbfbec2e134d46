/*
 * Deep idle: suspend-to-idle with every CPU in MWAIT, at the deepest C-state that it offers. A hint
 * is only a request, so the residency counters say which states were reached.
 */
#include "drivers/acpi/alarm.h"
#include "drivers/acpi/lps0.h"
#include "drivers/idle/c_states.h"
#include "drivers/irq/external.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trap.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/cpu_list.h"
#include "kernel/log/log.h"
#include "kernel/options/lists.h"
#include "kernel/sched/scheduler.h"
#include "kernel/time/timer.h"
#include "kernel/time/watchdog.h"
#include "tests/harness/sleep/idle.h"

/* The RTC rings up to a second sooner than asked, and is meant to come second. */
enum { ALARM_LATER_S = 2, SLP_S0 = C_STATE_COUNTERS };

static struct sleep_state state;

static PER_CPU struct residency {
    uint64_t before[C_STATE_COUNTERS], after[C_STATE_COUNTERS];
} residency;

/* A bit for each counter, SLP_S0 included, that has moved in every cycle. */
static uint64_t always_reached;
static bool timer_expired, rtc_rang;

struct attempt {
    struct text *why;
    bool idled, told_firmware, reached_slp_s0;
};

static const char *unavailable(void)
{
    if (!acpi_tables_usable() || acpi_gbl_reduced_hardware)
        return "firmware gives no RTC alarm that would be sure to end the wait";
    return c_states_unavailable();
}

static bool open(struct test *t)
{
    (void)t;
    always_reached = UINT64_MAX;
    return true;
}

static void read_before(void *context)
{
    (void)context;
    c_states_read(this_cpu_ptr(&residency)->before);
}

static void read_after(void *context)
{
    (void)context;
    c_states_read(this_cpu_ptr(&residency)->after);
}

static void note_timer(struct timer *timer)
{
    (void)timer;
    timer_expired = true;
}

static void note_rtc(struct trap_frame *frame)
{
    (void)frame;
    rtc_rang = true;
}

/* The APIC's timer may stop in a deep C-state. The RTC then ends the wait. */
static void wait_in_mwait(void)
{
    struct timer timer = {.expired = note_timer};

    scheduler_set_idle_wait(c_state_wait);
    irq_disable();
    tick_stop();
    timer_start(&timer, time_after(options.sleep * SECOND));
    INJECT(INJECT_NO_IDLE_TIMER, timer_cancel(&timer));
    while (!timer_expired && !rtc_rang) {
        c_state_wait();
        watchdog_feed();
    }
    timer_cancel(&timer);
    tick_resume();
    irq_enable();
    scheduler_set_idle_wait(NULL);
}

static void idle_between_firmware_calls(struct attempt *attempt)
{
    uint64_t before = 0, after = 0;
    bool counted = lpit_read_slp_s0(&before);

    attempt->told_firmware = lps0_enter();
    attempt->idled = smp_call_all(read_before, NULL);
    wait_in_mwait();
    attempt->idled &= smp_call_all(read_after, NULL);
    lps0_exit();
    attempt->reached_slp_s0 = counted && lpit_read_slp_s0(&after) && after != before;
    if (!attempt->idled)
        text_add(attempt->why, "a CPU did not answer");
}

static void idle_with_alarm(void *context)
{
    struct attempt *attempt = context;

    timer_expired = rtc_rang = false;
    irq_set_handler(VECTOR_RTC, note_rtc);
    acpi_alarm_prepare(options.sleep + ALARM_LATER_S);
    if (options.alarm == ALARM_TAD || !external_irq_route_rtc(true))
        text_add(attempt->why,
                 "the RTC cannot interrupt, so nothing would be sure to end the wait");
    else if (acpi_alarm_arm(attempt->why))
        idle_between_firmware_calls(attempt);
    acpi_alarm_disarm();
    external_irq_route_rtc(false);
    acpi_alarm_finish();
}

/* Returns whether the counter moved on any CPU that is under test. Kinds of core can differ. */
static bool log_residency(unsigned counter)
{
    struct text list = TEXT(LOG_LINE_MAX);
    struct cpu_set moved = {0};
    unsigned count = 0;

    for_each_online_cpu (index) {
        const struct residency *own = per_cpu_ptr(&residency, cpu_at(index));

        if ((index == 0 || cpu_is_chosen(index)) && own->after[counter] != own->before[counter]) {
            cpu_set_add(&moved, index);
            count++;
        }
    }
    cpu_set_format(&moved, &list);
    if (count)
        log_note("residency: state=%s cpus=%s", c_state_name(counter), list.data);
    return count;
}

static bool enter(struct cycle *cycle, struct text *why)
{
    struct attempt attempt = {.why = why};
    uint64_t reached = 0;

    idle_with(cycle, idle_with_alarm, &attempt);
    if (!attempt.idled)
        return false;
    log_note("idle: hint=%#x lps0=%d ended_by=%s", c_state_deepest_hint(), attempt.told_firmware,
             timer_expired ? "timer" : "rtc");
    for (unsigned counter = 0; counter < C_STATE_COUNTERS; counter++)
        reached |= log_residency(counter) ? BIT(counter) : 0;
    if (attempt.reached_slp_s0) {
        log_note("residency: state=SLP_S0");
        reached |= BIT(SLP_S0);
    }
    always_reached &= reached;
    /* The run's scope must not name a state that was only asked for. */
    state.name = reached ? "deep-idle" : "idle";
    return true;
}

const char *deep_idle_states(void)
{
    static char names[256];
    struct text text = text_in(names, sizeof(names));

    for (unsigned counter = 0; counter <= SLP_S0; counter++)
        if (always_reached & BIT(counter))
            text_add(&text, "%s%s", text.length ? ", " : "",
                     counter == SLP_S0 ? "SLP_S0" : c_state_name(counter));
    return names;
}

static struct sleep_state state = {.title = "deep idle",
                                   .effect = STATE_KEEPS_REGISTERS,
                                   .unavailable = unavailable,
                                   .open = open,
                                   .enter = enter,
                                   .at_probe = idle_at_probe};
const struct sleep_state *const state_deep_idle = &state;
