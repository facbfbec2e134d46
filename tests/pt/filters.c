/*
 * Hazard:   a filter must hide what it excludes, and lose nothing that it includes.
 * Stimulus: walks that cross into another CPL, another CR3 and each address range.
 * Failure:  a step too many or too few, a leaked address, or no stop in a TraceStop range.
 * Ranges are entered and left by taken branches only: a CPU need not notice anything else at once.
 */
#include "kernel/cpu/x86.h"
#include "tests/pt/trial.h"

#define TRACE_USER (RTIT_CTL_USER | RTIT_CTL_BRANCH_EN)

enum { STOP_WAYPOINT = TRACE_WAYPOINTS - 1 };

static void hides_a_context(struct core *c, struct trial *trial)
{
    if (trial_walk(c, trial) && core_judged(c, judge_hidden_context(&c->capture)))
        trial_export(c, NULL, 0);
}

static void kernel_only(struct core *c)
{
    hides_a_context(c, &(struct trial){.body = walk_via_ring_1, .shows = SHOWS_OUTER_THIRDS});
}

static void user_only(struct core *c)
{
    hides_a_context(
        c,
        &(struct trial){.ctl = TRACE_USER, .body = walk_via_ring_1, .shows = SHOWS_MIDDLE_THIRD});
}

static void every_cpl(struct core *c)
{
    if (trial_walk(c,
                   &(struct trial){.ctl = TRACE_KERNEL | RTIT_CTL_USER, .body = walk_via_ring_1}))
        trial_export(c, NULL, 0);
}

static void cr3(struct core *c)
{
    struct trial trial = {.ctl = TRACE_KERNEL | RTIT_CTL_CR3_FILTER,
                          .body = walk_via_cr3,
                          .argument = trial_second_cr3(c),
                          .shows = SHOWS_MIDDLE_THIRD};

    core_doing(c, "matching the other CR3");
    if (core_write(c, IA32_RTIT_CR3_MATCH, trial.argument))
        hides_a_context(c, &trial);
    core_doing(c, "matching the kernel's CR3");
    trial.shows = SHOWS_OUTER_THIRDS;
    if (core_write(c, IA32_RTIT_CR3_MATCH, align_down(read_cr3(), PAGE_SIZE)))
        hides_a_context(c, &trial);
}

/* Gives the range's field for CTL. */
static uint64_t set_range(struct core *c, unsigned n, struct trace_filter range, unsigned use)
{
    core_write(c, IA32_RTIT_ADDR_A(n), range.first);
    core_write(c, IA32_RTIT_ADDR_B(n), range.last);
    return RTIT_CTL_ADDR_CFG(n, use);
}

static struct trace_filter over_waypoints(unsigned first, unsigned last)
{
    return (struct trace_filter){waypoint(first), waypoint(last + 1) - 1};
}

static uint16_t all_but(unsigned first, unsigned last)
{
    return ~(BIT(last + 1) - BIT(first));
}

/*
 * A waypoint has no branch but its return, so being let through gives no TNT and no TIP. If that
 * return were compressed, its TIP.PGD would have no IP, which libipt cannot place.
 */
static bool shows_only_waypoints(struct core *c, struct trial *trial)
{
    trial->ctl |= RTIT_CTL_DIS_RETC;
    return trial_walk(c, trial) &&
           core_judged(c, judge_absent(&c->capture, BIT(PACKET_TNT) | BIT(PACKET_TIP)));
}

static void each_range(struct core *c)
{
    struct trial trial = {0};

    for (unsigned n = 0; n < c->ranges; n++) {
        struct trace_filter range = over_waypoints(n + 2, n + 7);

        core_doing(c, "range %u", n);
        trial.ctl = TRACE_KERNEL | set_range(c, n, range, ADDR_CFG_FILTER);
        trial.hidden_waypoints = all_but(n + 2, n + 7);
        if (shows_only_waypoints(c, &trial))
            trial_export(c, &range, 1);
    }
}

static void all_ranges(struct core *c)
{
    struct trial trial = {.ctl = TRACE_KERNEL, .hidden_waypoints = UINT16_MAX};
    struct trace_filter ranges[ADDRESS_RANGES_MAX];

    if (c->ranges < 2)
        core_skip(c, "the CPU has one address range");
    for (unsigned n = 0; n < c->ranges; n++) {
        ranges[n] = over_waypoints(4 * n + 1, 4 * n + 2);
        trial.ctl |= set_range(c, n, ranges[n], ADDR_CFG_FILTER);
        trial.hidden_waypoints &= all_but(4 * n + 1, 4 * n + 2);
    }
    if (shows_only_waypoints(c, &trial))
        trial_export(c, ranges, c->ranges);
}

static void bounds(struct core *c)
{
    struct trial trial = {0};

    for (unsigned inset = 0; inset < 2; inset++) {
        struct trace_filter range = {waypoint(4) + inset, waypoint(9) - inset};

        core_doing(c, "range %#lx-%#lx", range.first, range.last);
        trial.ctl = TRACE_KERNEL | set_range(c, 0, range, ADDR_CFG_FILTER);
        trial.hidden_waypoints = all_but(4 + inset, 9 - inset);
        trial_walk(c, &trial);
    }
}

static void direct_exit(struct core *c)
{
    const struct trace_filter range = {(uintptr_t)leap, (uintptr_t)leap_target - 1};
    const struct expected somehow[] = {{PACKET_PGE, range.first}, {PACKET_PGD, ANY_VALUE}};
    const struct expected with_target = {PACKET_PGD, (uintptr_t)leap_target};
    struct trial trial = {.ctl = TRACE_KERNEL | set_range(c, 0, range, ADDR_CFG_FILTER),
                          .body = leap,
                          .shows = SHOWS_NOTHING};

    if (trial_stream(c, &trial) &&
        core_judged(c, judge_contains(&c->capture, somehow, ARRAY_SIZE(somehow))) &&
        core_judged_unless(c, judge_contains(&c->capture, &with_target, 1), ERRATUM_SKL014))
        trial_export(c, &range, 1);
}

static bool stops(struct core *c, unsigned n, struct trial *trial)
{
    const struct expected stop = {PACKET_TRACE_STOP, ANY_VALUE};

    trial->ctl |= set_range(c, n, over_waypoints(STOP_WAYPOINT, STOP_WAYPOINT), ADDR_CFG_STOP);
    trial->stop_waypoints = BIT(STOP_WAYPOINT);
    return trial_walk(c, trial) && core_judged(c, judge_contains(&c->capture, &stop, 1));
}

static void trace_stop(struct core *c)
{
    for (unsigned n = 0; n < c->ranges; n++) {
        core_doing(c, "range %u", n);
        if (stops(c, n, &(struct trial){.ctl = TRACE_KERNEL}))
            trial_export(c, NULL, 0);
    }
}

static void stop_in_filter(struct core *c)
{
    if (c->ranges < 2) {
        core_skip(c, "the CPU has one address range");
        return;
    }

    uint64_t filter = set_range(c, 0, over_waypoints(8, STOP_WAYPOINT), ADDR_CFG_FILTER);

    stops(c, 1,
          &(struct trial){.ctl = TRACE_KERNEL | filter,
                          .hidden_waypoints = all_but(8, STOP_WAYPOINT)});
}

PT_TEST(kernel_only, 280, "pt.filter-os", "with OS alone, only CPL 0 is traced", 0);
PT_TEST(user_only, 280, "pt.filter-user", "with User alone, only a CPL above 0 is traced", 0);
PT_TEST(every_cpl, 280, "pt.filter-os-user", "with OS and User, the trace follows CPL changes", 0);
PT_TEST(cr3, 280, "pt.filter-cr3", "only the CR3 in CR3_MATCH is traced", HAS_CR3_FILTER);
PT_TEST(each_range, 280, "pt.filter-range", "each address range lets only its own code through",
        HAS_ADDRESS_FILTER);
PT_TEST(all_ranges, 280, "pt.filter-ranges", "several address ranges add up", HAS_ADDRESS_FILTER);
PT_TEST(bounds, 280, "pt.filter-bounds", "both ends of an address range are inside it",
        HAS_ADDRESS_FILTER);
PT_TEST(direct_exit, 280, "pt.filter-exit", "a direct jump out of a range names its target",
        HAS_ADDRESS_FILTER);
PT_TEST(trace_stop, 280, "pt.trace-stop", "a branch into a TraceStop range sets Stopped",
        HAS_ADDRESS_FILTER);
PT_TEST(stop_in_filter, 280, "pt.trace-stop-overlap", "TraceStop wins over a filter range",
        HAS_ADDRESS_FILTER);
