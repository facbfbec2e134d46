/*
 * Hazard:   a trace that decodes without error can still name branches that were never taken.
 * Stimulus: code whose every branch is known, and a fault, an NMI, a CR3 write and PTWRITE.
 * Failure:  a packet that is wrong or missing. The host judges the same traces with libipt.
 */
#include "drivers/irq/lapic.h"
#include "kernel/cpu/trap.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/random.h"
#include "tests/pt/traced_walk.h"

enum { VECTOR_INVALID_OPCODE = 6, KNOWN_WALKS = 16 };

static void known_walks(struct check *c, uint64_t ctl)
{
    struct traced_walk traced = {.ctl = ctl, .every_branch = true};

    for (int i = 0; i < KNOWN_WALKS; i++)
        if (!expect_walk(c, &traced))
            return;
    export_capture(c, NULL, 0);
}

static void no_branches(struct check *c)
{
    const uint64_t branches = BIT(PACKET_TNT) | (IP_PACKETS & ~BIT(PACKET_FUP));
    struct traced_walk traced = {.ctl = RTIT_CTL_OS, .shows = SHOWS_NOTHING};
    struct output output;

    if (!output_any(c, &output, PAGE_SIZE) || !program_output(c, output_pointers(&output, 0), 0))
        return;
    if (c->traits.reset_ctl & RTIT_CTL_BRANCH_EN ||
        msr_try_write(IA32_RTIT_CTL, output_ctl(&output, traced.ctl)) != NO_FAULT) {
        if (check_fail_unless(c, ERRATUM_BDM106, "no trace can be started without BranchEn"))
            check_skip(c, erratum_name(ERRATUM_BDM106));
        return;
    }
    trace_msrs_reset();
    check_free(c);
    if (expect_stream(c, &traced))
        check_judged(c, judge_absent(&c->capture, branches));
}

static uintptr_t handler_of(unsigned vector)
{
    struct table_pointer idt;

    __asm__("sidt %0" : "=m"(idt));

    const uint64_t *gate = (const uint64_t *)idt.base + 2 * (size_t)vector;

    return (gate[0] & UINT16_MAX) | gate[0] >> 48 << 16 | gate[1] << 32;
}

static void fault(struct check *c)
{
    const struct expected entry[] = {{PACKET_FUP, (uintptr_t)raise_fault},
                                     {PACKET_TIP, handler_of(VECTOR_INVALID_OPCODE)}};
    const struct expected iret = {PACKET_TIP, (uintptr_t)raise_fault_return};

    if (expect_stream(c, &(struct traced_walk){.body = raise_fault, .shows = SHOWS_NOTHING}) &&
        check_judged(c, judge_contains(&c->capture, entry, ARRAY_SIZE(entry))) &&
        check_judged(c, judge_contains(&c->capture, &iret, 1)))
        export_capture(c, NULL, 0);
}

/* The NMI must arrive during the rest of the walk, or the longest wait that fits the output. */
static void walk_with_nmi(const uint8_t *steps, size_t count, uint64_t check)
{
    const struct check *c = (const struct check *)check;

    walk(steps, count / 3, 0);
    lapic_send_nmi(lapic_id());
    walk(steps + count / 3, count - count / 3, 0);
    for (uint64_t round = 0; round < ROOMY_OUTPUT && !c->seen.nmis; round++)
        cpu_relax();
}

static void nmi(struct check *c)
{
    struct traced_walk traced = {
        .body = walk_with_nmi, .argument = (uintptr_t)c, .interrupted = true};

    if (!expect_walk(c, &traced))
        return;
    if (!c->seen.nmis)
        check_error(c, "the NMI that the CPU sent to itself never came");
    else if (check_judged(c, judge_interrupt(&c->capture, handler_of(VECTOR_NMI))))
        export_capture(c, NULL, 0);
}

static void paging(struct check *c)
{
    struct traced_walk traced = {.body = walk_via_cr3, .argument = second_cr3(c)};
    const struct expected there = {PACKET_PIP, traced.argument};
    const struct expected back = {PACKET_PIP, align_down(read_cr3(), PAGE_SIZE)};

    if (!traced.argument || !expect_walk(c, &traced))
        return;

    struct reader reader = capture_reader(&c->capture);

    if (!packet_next_event(&reader, BIT(PACKET_PIP) | BIT(PACKET_OVF), &(struct packet){0}) &&
        check_fail_unless(c, ERRATUM_BDM60, "the writes to CR3 give no PIP"))
        check_skip(c, erratum_name(ERRATUM_BDM60));
    else if (check_judged(c, judge_contains(&c->capture, &there, 1)) &&
             check_judged(c, judge_contains(&c->capture, &back, 1)))
        export_capture(c, NULL, 0);
}

static void ptwrite(struct check *c)
{
    uint64_t value = random_next(&c->test.random) >> 1;
    const struct expected plain[] = {{PACKET_PTW, value}, {PACKET_PTW, (uint32_t)value}};
    const struct expected placed[] = {plain[0],
                                      {PACKET_FUP, (uintptr_t)write_to_trace},
                                      plain[1],
                                      {PACKET_FUP, (uintptr_t)write_to_trace_32}};
    struct traced_walk traced = {.body = write_to_trace, .argument = value, .shows = SHOWS_NOTHING};

    check_case(c, "without PTWEn");
    if (expect_stream(c, &traced))
        check_judged(c, judge_absent(&c->capture, BIT(PACKET_PTW)));
    check_case(c, "with PTWEn");
    traced.ctl = TRACE_KERNEL | RTIT_CTL_PTW_EN;
    if (expect_stream(c, &traced))
        check_judged(c, judge_contains(&c->capture, plain, ARRAY_SIZE(plain)));
    check_case(c, "with FUPonPTW");
    traced.ctl |= RTIT_CTL_FUP_ON_PTW;
    if (expect_stream(c, &traced) &&
        check_judged(c, judge_contains(&c->capture, placed, ARRAY_SIZE(placed))))
        export_capture(c, NULL, 0);
}

PT_TEST_WITH(known_path, known_walks(c, TRACE_KERNEL), 270, "pt.known-path",
             "each TNT and TIP matches the branch that was taken", 0);
PT_TEST_WITH(no_ret_compression, known_walks(c, TRACE_KERNEL | RTIT_CTL_DIS_RETC), 270,
             "pt.no-ret-compression", "with DisRETC, each return is a TIP", 0);
PT_TEST(no_branches, 270, "pt.no-branches", "without BranchEn, no branch is traced", 0);
PT_TEST(fault, 270, "pt.fault", "an exception gives FUP and TIP, and its IRET a TIP", 0);
PT_TEST(nmi, 270, "pt.nmi", "an NMI gives FUP and TIP, and costs no branch", 0);
PT_TEST(paging, 270, "pt.pip", "a write to CR3 gives a PIP", 0);
PT_TEST(ptwrite, 270, "pt.ptwrite", "PTWRITE gives its operand, and with FUPonPTW its address",
        HAS_PTWRITE);
