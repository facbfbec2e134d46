/*
 * Hazard:   a filter must hide what it excludes, and lose nothing that it includes.
 * Stimulus: walks that cross into another CPL, another CR3 and each address range.
 * Failure:  a step too many or too few, a leaked address, or no stop in a TraceStop range.
 * Ranges are entered and left by taken branches only: a CPU need not notice anything else at once.
 */
#include "kernel/cpu/x86.h"
#include "tests/pt/traced_walk.h"

#define TRACE_USER (RTIT_CTL_USER | RTIT_CTL_BRANCH_EN)

enum { STOP_WAYPOINT = TRACE_WAYPOINTS - 1 };

static void hides_a_context(struct check *c, struct traced_walk *traced)
{
    if (expect_walk(c, traced) && check_judged(c, judge_hidden_context(&c->capture)))
        export_capture(c, NULL, 0);
}

static void kernel_only(struct check *c)
{
    hides_a_context(c, &(struct traced_walk){.body = walk_via_ring_1, .shows = SHOWS_OUTER_THIRDS});
}

static void user_only(struct check *c)
{
    hides_a_context(c, &(struct traced_walk){.ctl = TRACE_USER,
                                             .body = walk_via_ring_1,
                                             .shows = SHOWS_MIDDLE_THIRD});
}

static void every_cpl(struct check *c)
{
    if (expect_walk(
            c, &(struct traced_walk){.ctl = TRACE_KERNEL | RTIT_CTL_USER, .body = walk_via_ring_1}))
        export_capture(c, NULL, 0);
}

static void cr3(struct check *c)
{
    struct traced_walk traced = {.ctl = TRACE_KERNEL | RTIT_CTL_CR3_FILTER,
                                 .body = walk_via_cr3,
                                 .argument = second_cr3(c),
                                 .shows = SHOWS_MIDDLE_THIRD};

    check_case(c, "matching the other CR3");
    if (expect_write(c, IA32_RTIT_CR3_MATCH, traced.argument))
        hides_a_context(c, &traced);
    check_case(c, "matching the kernel's CR3");
    traced.shows = SHOWS_OUTER_THIRDS;
    if (expect_write(c, IA32_RTIT_CR3_MATCH, align_down(read_cr3(), PAGE_SIZE)))
        hides_a_context(c, &traced);
}

/* Gives the range's field for CTL. */
static uint64_t set_range(struct check *c, unsigned n, struct trace_filter range, unsigned use)
{
    expect_write(c, IA32_RTIT_ADDR_A(n), range.first);
    expect_write(c, IA32_RTIT_ADDR_B(n), range.last);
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
 * A waypoint has no branch but its return, so a range over waypoints gives no TNT and no TIP. If
 * that return were compressed, its TIP.PGD would have no IP, which libipt cannot place.
 */
static bool shows_only_waypoints(struct check *c, struct traced_walk *traced)
{
    traced->ctl |= RTIT_CTL_DIS_RETC;
    return expect_walk(c, traced) &&
           check_judged(c, judge_absent(&c->capture, BIT(PACKET_TNT) | BIT(PACKET_TIP)));
}

static void each_range(struct check *c)
{
    struct traced_walk traced = {0};

    for (unsigned n = 0; n < c->ranges; n++) {
        struct trace_filter range = over_waypoints(n + 2, n + 7);

        check_case(c, "range %u", n);
        traced.ctl = TRACE_KERNEL | set_range(c, n, range, ADDR_CFG_FILTER);
        traced.hidden_waypoints = all_but(n + 2, n + 7);
        if (shows_only_waypoints(c, &traced))
            export_capture(c, &range, 1);
    }
}

static void all_ranges(struct check *c)
{
    struct traced_walk traced = {.ctl = TRACE_KERNEL, .hidden_waypoints = UINT16_MAX};
    struct trace_filter ranges[ADDRESS_RANGES_MAX];

    if (c->ranges < 2)
        check_skip(c, "the CPU has one address range");
    for (unsigned n = 0; n < c->ranges; n++) {
        ranges[n] = over_waypoints(4 * n + 1, 4 * n + 2);
        traced.ctl |= set_range(c, n, ranges[n], ADDR_CFG_FILTER);
        traced.hidden_waypoints &= all_but(4 * n + 1, 4 * n + 2);
    }
    if (shows_only_waypoints(c, &traced))
        export_capture(c, ranges, c->ranges);
}

static void bounds(struct check *c)
{
    struct traced_walk traced = {0};

    for (unsigned inset = 0; inset < 2; inset++) {
        struct trace_filter range = {waypoint(4) + inset, waypoint(9) - inset};

        check_case(c, "range %#lx-%#lx", range.first, range.last);
        traced.ctl = TRACE_KERNEL | set_range(c, 0, range, ADDR_CFG_FILTER);
        traced.hidden_waypoints = all_but(4 + inset, 9 - inset);
        expect_walk(c, &traced);
    }
}

static void direct_exit(struct check *c)
{
    const struct trace_filter range = {(uintptr_t)direct_jump, (uintptr_t)direct_jump_target - 1};
    const struct expected somehow[] = {{PACKET_PGE, range.first}, {PACKET_PGD, ANY_VALUE}};
    const struct expected with_target = {PACKET_PGD, (uintptr_t)direct_jump_target};
    struct traced_walk traced = {.ctl = TRACE_KERNEL | set_range(c, 0, range, ADDR_CFG_FILTER),
                                 .body = direct_jump,
                                 .shows = SHOWS_NOTHING};

    if (expect_stream(c, &traced) &&
        check_judged(c, judge_contains(&c->capture, somehow, ARRAY_SIZE(somehow))) &&
        check_judged_unless(c, judge_contains(&c->capture, &with_target, 1), ERRATUM_SKL014))
        export_capture(c, &range, 1);
}

static bool stops(struct check *c, unsigned n, struct traced_walk *traced)
{
    const struct expected stop = {PACKET_TRACE_STOP, ANY_VALUE};

    traced->ctl |= set_range(c, n, over_waypoints(STOP_WAYPOINT, STOP_WAYPOINT), ADDR_CFG_STOP);
    traced->stop_waypoints = BIT(STOP_WAYPOINT);
    return expect_walk(c, traced) && check_judged(c, judge_contains(&c->capture, &stop, 1));
}

static void trace_stop(struct check *c)
{
    for (unsigned n = 0; n < c->ranges; n++) {
        check_case(c, "range %u", n);
        if (stops(c, n, &(struct traced_walk){.ctl = TRACE_KERNEL}))
            export_capture(c, NULL, 0);
    }
}

static void stop_in_filter(struct check *c)
{
    if (c->ranges < 2)
        check_skip(c, "the CPU has one address range");

    uint64_t filter = set_range(c, 0, over_waypoints(8, STOP_WAYPOINT), ADDR_CFG_FILTER);

    stops(c, 1,
          &(struct traced_walk){.ctl = TRACE_KERNEL | filter,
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
