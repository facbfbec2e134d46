// Built with: tests/harness/pt/packets.c tests/harness/pt/errata.c tests/harness/pt/fields.c
// Built with: tests/pt/judge_*.c kernel/lib/text.c
/* The pt suite's judges, on traces written by hand: each rule is seen to hold and to be broken. */
#include <stdlib.h>
#include <string.h>

#include "tests/harness/pt/errata.h"
#include "tests/harness/pt/fields.h"
#include "tests/host/unit/unit.h"
#include "tests/pt/judge.h"

#define CODE UINT64_C(0xffffffff80001000)
#define RETURN (CODE + 0x10)
#define HANDLER (CODE + 0x20)
#define WAYPOINTS (CODE + 0x400)
#define CR3 UINT64_C(0x5000)

enum { SPACING = 64, STEPS = 200, SEEDS = 300 };
enum { TIP = 0x0d, PGE = 0x11, PGD = 0x01, FUP = 0x1d, TSC = 0x19, MTC = 0x59 };
enum { PSBEND = 0x2302, OVF = 0xf302, CBR = 0x0302, PIP = 0x4302, TMA = 0x7302, MODE_64 = 0x0199 };

static uint8_t bytes[64 * KIB], steps[STEPS];
static char why_text[TEST_TEXT_MAX];
static struct text why;
static struct capture trace;

static void put(uint64_t value, size_t size)
{
    memcpy(bytes + trace.size, &value, size);
    trace.size += size;
}

static void ip(uint8_t kind, uint64_t address)
{
    put(address << 8 | 3 << 5 | kind, 7);
}

static void tnt(bool taken)
{
    put(4 | taken << 1, 1);
}

static void psb(void)
{
    put(0x8202820282028202, 8);
    put(0x8202820282028202, 8);
}

static void psb_plus(uint64_t cr3)
{
    psb();
    put(24 << 16 | CBR, 4);
    put(cr3 << 12 | PIP, 8);
    put(MODE_64, 2);
    ip(FUP, RETURN);
    put(PSBEND, 2);
}

static void smi(uint64_t address)
{
    ip(FUP, address);
    put(PGD, 1);
    put(MODE_64, 2);
    ip(PGE, address);
}

static void overflow(void)
{
    put(OVF, 2);
    ip(FUP, RETURN);
}

/* An empty trace, of code that took these steps: a hex digit each. */
static void empty(const char *path)
{
    why = text_in(why_text, sizeof(why_text));
    trace = (struct capture){.bytes = bytes, .path = {WAYPOINTS, SPACING, steps, 0}, .why = &why};
    for (; *path; path++)
        steps[trace.path.count++] = strtol((char[]){*path, 0}, NULL, 16);
}

static void enabled(const char *path)
{
    empty(path);
    psb();
    put(PSBEND, 2);
    put(MODE_64, 2);
    ip(PGE, CODE);
    ip(TIP, CODE + 8);
}

static void step(uint64_t waypoint, bool loops)
{
    tnt(waypoint % 2);
    ip(TIP, WAYPOINTS + waypoint * SPACING);
    tnt(true);
    tnt(loops);
}

static void walk(const char *path)
{
    for (; *path; path++)
        step(strtol((char[]){*path, 0}, NULL, 16), path[1]);
}

#define PASSES(judged) assert_int_equal(judged, VERDICT_PASS)
#define GIVES(verdict, judged, words)                   \
    do {                                                \
        why = text_in(why_text, sizeof(why_text));      \
        assert_int_equal(judged, verdict);              \
        if (!strstr(why_text, words))                   \
            fail_msg("the reason is \"%s\"", why_text); \
    } while (0)
#define FAILS(judged, words) GIVES(VERDICT_FAIL, judged, words)
#define ERRS(judged, words) GIVES(VERDICT_ERROR, judged, words)

UNIT_TEST(packets_give_their_values)
{
    static const struct expected read[] = {
        {PACKET_TIP, CODE},
        {PACKET_FUP, CODE + 0x234},
        {PACKET_PGE, 0xffffffff12345678},
        {PACKET_PGD, NO_IP},
        {PACKET_TIP, BIT(62)},
        {PACKET_TIP, BIT(62) + BIT(47)},
        {PACKET_TNT, 0xe},
        {PACKET_TNT, BIT(47) + 5},
        {PACKET_CYC, 4095},
        {PACKET_PTW, 0x89abcdef},
        {PACKET_PSB, 0},
        {PACKET_FUP, 0x1234},
    };
    struct packet packet;

    empty("");
    ip(TIP, CODE);
    put(0x1234 << 8 | 1 << 5 | FUP, 3);
    put(0x1234567800 | 2 << 5 | PGE, 5);
    put(PGD, 4); /* and three PADs */
    put(6 << 5 | TIP, 1);
    put(BIT(62), 8);
    put(BIT(47) << 8 | 4 << 5 | TIP, 7);
    put(0x1c, 1);
    put((BIT(47) + 5) << 16 | 0xa302, 8);
    put(0xfeff, 2);
    put(0x2099, 2); /* MODE.TSX */
    put(0x89abcdef1202, 6);
    psb();
    put(0x1234 << 8 | 1 << 5 | FUP, 3);

    struct reader reader = capture_reader(&trace);

    for (size_t i = 0; i < ARRAY_SIZE(read); i++) {
        assert_true(packet_next(&reader, ANY_PACKET, &packet));
        assert_int_equal(packet.kind, read[i].kind);
        assert_int_equal(packet.value, read[i].value);
    }
    assert_int_equal(reader.at, trace.size);
}

UNIT_TEST(a_stream_is_whole_packets_from_a_psb_on)
{
    enabled("");
    PASSES(judge_stream(&trace));
    PASSES(judge_absent(&trace, BIT(PACKET_TNT)));
    FAILS(judge_absent(&trace, BIT(PACKET_TIP)), "TIP at byte 27");
    trace.size--;
    FAILS(judge_stream(&trace), "ends inside a packet");
    trace.cut_short = true;
    PASSES(judge_stream(&trace));
    enabled("");
    put(0xad, 1);
    FAILS(judge_stream(&trace), "0xad, starts no packet");
    empty("");
    FAILS(judge_stream(&trace), "hold no PSB");
    tnt(true);
    psb();
    FAILS(judge_stream(&trace), "TNT comes before PSB");
    trace.mid_stream = true;
    ERRS(judge_stream(&trace), "hold no PSB"); /* none past what a flush may have damaged */
}

UNIT_TEST(an_enable_needs_its_mode_and_no_fup)
{
    const struct expected start[] = {{PACKET_PGE, CODE}, {PACKET_TIP, CODE + 8}};
    const struct expected other = {PACKET_PGE, CODE + 1};

    enabled("");
    PASSES(judge_mode(&trace));
    PASSES(judge_psb_before_enable(&trace));
    PASSES(judge_contains(&trace, start, 2));
    FAILS(judge_contains(&trace, &other, 1), "lacks TIP.PGE(0xffffffff80001001)");
    overflow();
    ERRS(judge_contains(&trace, &other, 1), "perhaps lost");
    empty("");
    psb_plus(CR3);
    ip(PGE, CODE);
    FAILS(judge_psb_before_enable(&trace), "has a FUP");

    /* Before the first PSB, and compressed against the previous trace. */
    empty("");
    trace.first_ip = CODE;
    put((CODE & 0xffff) << 8 | 1 << 5 | PGE, 3);
    psb_plus(CR3);
    ip(TIP, CODE + 8);
    PASSES(judge_contains(&trace, start, 2));
    FAILS(judge_mode(&trace), "no MODE.Exec");
}

UNIT_TEST(a_periodic_psb_holds_the_status)
{
    enabled("");
    FAILS(judge_psb_contents(&trace, CR3), "no periodic PSB");
    psb_plus(CR3);
    PASSES(judge_psb_contents(&trace, CR3));
    FAILS(judge_psb_contents(&trace, 2 * CR3), "says 0x5000, and CR3 is 0xa000");
    psb(); /* which a STOP cuts short */
    PASSES(judge_psb_contents(&trace, CR3));
    put(PSBEND, 2);
    FAILS(judge_psb_contents(&trace, CR3), "lacks FUP");
    trace.size -= 2;
    tnt(true);
    FAILS(judge_psb_contents(&trace, CR3), "is inside a PSB+");
}

UNIT_TEST(psbs_are_neither_too_few_nor_too_many)
{
    empty("");
    while (trace.size < 32 * KIB) {
        psb_plus(CR3);
        while (trace.size % (4 * KIB))
            tnt(true);
    }
    PASSES(judge_psb_period(&trace, 4 * KIB));
    FAILS(judge_psb_period(&trace, 2 * KIB), "8 PSBs in 32768 bytes");
    FAILS(judge_psb_period(&trace, 16 * KIB), "8 PSBs in 32768 bytes");
}

UNIT_TEST(a_path_has_each_step_and_no_other)
{
    enabled("3f0a");
    walk("3f1a");
    FAILS(judge_path(&trace), "step 2 went to waypoint 0, and the trace says 1");
    enabled("3f0a");
    walk("3f0");
    FAILS(judge_path(&trace), "3 steps, where 4 are due");
    trace.cut_short = true;
    PASSES(judge_path(&trace));
    walk("aa");
    FAILS(judge_path(&trace), "5 steps, where 4 are due");
    enabled("3f0a");
    walk("3");
    overflow();
    walk("0");
    FAILS(judge_path(&trace), "after a gap");
    walk("a");
    PASSES(judge_path(&trace));
    ERRS(judge_branches(&trace, RETURN, true), "overflowed");
    enabled("3f0a");
    overflow();
    ERRS(judge_path(&trace), "no step is left");
}

UNIT_TEST(each_wrong_branch_is_named)
{
    static const struct {
        size_t offset;
        uint8_t flip;
        const char *words;
    } wrongs[] = {{0, 2, "conditional branch"},
                  {2, SPACING, "indirect call"},
                  {8, 2, "the return"},
                  {9, 2, "loop's branch"}};

    for (size_t i = 0; i < ARRAY_SIZE(wrongs); i++) {
        enabled("3f");

        uint8_t *first = bytes + trace.size;

        walk("3f");
        PASSES(judge_branches(&trace, RETURN, true));
        FAILS(judge_branches(&trace, RETURN, false), "DisRETC");
        first[wrongs[i].offset] ^= wrongs[i].flip;
        FAILS(judge_branches(&trace, RETURN, true), wrongs[i].words);
    }
    enabled("32");
    put(0x7a << 1, 1); /* both TIPs are deferred behind all six results: TTT NTN */
    ip(TIP, WAYPOINTS + 3UL * SPACING);
    ip(TIP, WAYPOINTS + 2UL * SPACING);
    PASSES(judge_branches(&trace, RETURN, true));
}

UNIT_TEST(an_interrupt_returns_to_where_it_struck)
{
    enabled("3");
    FAILS(judge_interrupt(&trace, HANDLER), "lacks FUP TIP");
    walk("3");
    ip(FUP, WAYPOINTS + 3UL * SPACING);
    ip(TIP, HANDLER);
    FAILS(judge_interrupt(&trace, HANDLER), "no TIP returns there");
    ip(TIP, WAYPOINTS + 3UL * SPACING);
    PASSES(judge_interrupt(&trace, HANDLER));
    PASSES(judge_path(&trace));
}

UNIT_TEST(a_fup_may_lead_only_where_that_is_allowed)
{
    const struct expected fup = {PACKET_FUP, RETURN - 2}, tip = {PACKET_TIP, HANDLER - 2};

    enabled("");
    ip(FUP, RETURN);
    ip(TIP, HANDLER);
    ip(TIP, RETURN - 2);
    FAILS(judge_interrupt(&trace, HANDLER), "no TIP returns there");
    FAILS(judge_contains(&trace, &fup, 1), "lacks FUP");
    trace.fup_lead = 2;
    PASSES(judge_interrupt(&trace, HANDLER));
    PASSES(judge_contains(&trace, &fup, 1));
    FAILS(judge_contains(&trace, &tip, 1), "lacks TIP");
}

UNIT_TEST(a_hidden_context_leaves_no_address)
{
    enabled("");
    smi(CODE);
    FAILS(judge_hidden_context(&trace), "no TIP.PGD marks");
    put(PGD, 1);
    PASSES(judge_hidden_context(&trace));
    ip(PGD, HANDLER);
    FAILS(judge_hidden_context(&trace), "gives away 0xffffffff80001020");
}

UNIT_TEST(tsc_and_cbr_come_with_each_enable)
{
    enabled("");
    trace.tsc_before = BIT(56) - 100; /* the packet's 56 bits wrap in between */
    trace.tsc_after = BIT(56) + 100;
    FAILS(judge_sent_at_each_enable(&trace, PACKET_TSC), "follows the enable");
    put(50 << 8 | TSC, 8);
    put(PGD, 1);
    FAILS(judge_sent_at_each_enable(&trace, PACKET_TSC), "the second enable");
    put(110 << 8 | TSC, 8);
    PASSES(judge_sent_at_each_enable(&trace, PACKET_TSC));
    PASSES(judge_tsc(&trace, 10));
    FAILS(judge_tsc(&trace, 9), "says 0x6e");
    put(1 << 16 | CBR, 4);
    PASSES(judge_cbr(&trace));
    put(CBR, 4);
    FAILS(judge_cbr(&trace), "ratio of 0");
}

UNIT_TEST(mtcs_follow_the_crystal)
{
    enabled("");
    FAILS(judge_tma(&trace, 4, 3), "no MTC follows");
    put(TSC, 8);
    put(0xfeUL << 3 << 16 | TMA, 7);
    put(0xff << 8 | MTC, 2);
    put(0x02 << 8 | MTC, 2); /* after two that were dropped */
    PASSES(judge_mtc(&trace, 3, 2));
    FAILS(judge_mtc(&trace, 2, 2), "count 3 periods in the time of 2");
    FAILS(judge_mtc(&trace, 3, 3), "2 MTC packets");
    PASSES(judge_tma(&trace, 4, 3));
    FAILS(judge_tma(&trace, 3, 3), "says 0x2");
    ERRS(judge_tma(&trace, 200, 3), "too long");
    put(TSC, 8);
    tnt(true);
    FAILS(judge_tma(&trace, 4, 3), "no TMA follows");
    trace.size--;
    put(0x03 << 8 | MTC, 2); /* a real Skylake sends one here */
    FAILS(judge_tma(&trace, 4, 3), "no TMA follows");
    put(0x03UL << 3 << 16 | TMA, 7);
    PASSES(judge_tma(&trace, 4, 3));
}

UNIT_TEST(cycs_add_up_and_keep_their_threshold)
{
    enabled("");
    for (int i = 0; i < 20; i++)
        put(16 << 3 | 3, 1);
    trace.tsc_after = 100;
    PASSES(judge_cyc(&trace, 20, 16));
    FAILS(judge_cyc(&trace, 21, 16), "20 CYC packets");
    FAILS(judge_cyc(&trace, 20, 32), "below the threshold");
    trace.tsc_after = 10;
    FAILS(judge_cyc(&trace, 20, 16), "add up to 320 cycles");
}

/* A random walk with all that a CPU may add or lose. The trace is wrong at step `lie`, if any. */
static void noisy_walk(uint64_t random, bool overflows, size_t lie)
{
    enabled("");
    for (; trace.path.count < STEPS; trace.path.count++)
        steps[trace.path.count] = random_below(&random, TRACE_WAYPOINTS);
    for (size_t i = 0; i < STEPS; i++) {
        uint64_t noise = random_below(&random, 30);

        if (noise == 0)
            psb_plus(CR3);
        else if (noise == 1)
            smi(WAYPOINTS + (uint64_t)steps[i] * SPACING);
        else if (noise == 2 && overflows && i + 20 < STEPS) {
            overflow();
            i += random_below(&random, 10);
        } else if (noise < 10)
            put(noise % 2 ? 0 : noise << 8 | MTC, noise % 2 ? noise % 8 : 2);
        step(steps[i] ^ (i == lie ? 2 : 0), i + 1 < STEPS);
    }
}

UNIT_TEST(legal_noise_hides_no_lie_and_makes_none)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        noisy_walk(seed, false, STEPS);
        PASSES(judge_stream(&trace));
        PASSES(judge_path(&trace));
        PASSES(judge_branches(&trace, RETURN, true));
        noisy_walk(seed, false, seed % STEPS);
        FAILS(judge_path(&trace), "went to waypoint");
        FAILS(judge_branches(&trace, RETURN, true), "indirect call");
        noisy_walk(seed, true, STEPS);
        PASSES(judge_path(&trace));
        trace.bytes += seed; /* a lapped ring */
        trace.size -= seed;
        trace.mid_stream = true;
        assert_int_not_equal(judge_path(&trace), VERDICT_FAIL);
        noisy_walk(seed, true, STEPS - 1);
        FAILS(judge_path(&trace), "");
    }
}

/* The sanitizers judge the reads, since each copy is exactly as long as its trace. */
UNIT_TEST(damaged_traces_are_read_within_their_bounds)
{
    for (uint64_t seed = 0, random = 1; seed < 10UL * SEEDS; seed++) {
        noisy_walk(seed, true, STEPS);
        trace.size = 1 + random_below(&random, trace.size);
        for (int i = 0; i < 4; i++)
            bytes[random_below(&random, trace.size)] = random_next(&random);

        uint8_t *copy = memcpy(malloc(trace.size), bytes, trace.size);

        trace.bytes = copy;
        trace.mid_stream = seed % 2;

        enum verdict verdicts[] = {
            judge_stream(&trace),
            judge_path(&trace),
            judge_mode(&trace),
            judge_branches(&trace, RETURN, true),
            judge_hidden_context(&trace),
            judge_interrupt(&trace, HANDLER),
            judge_psb_contents(&trace, 0),
            judge_tma(&trace, 4, 3),
            judge_cyc(&trace, 1, 1),
        };

        free(copy);
        for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++)
            assert_true(verdicts[i] == VERDICT_PASS || why.length);
    }
}

UNIT_TEST(errata_go_by_model)
{
    assert_true(erratum_affects(ERRATUM_SKL141, 6, 0x9e));
    assert_false(erratum_affects(ERRATUM_SKL141, 6, 0x97));
    assert_false(erratum_affects(ERRATUM_SKL141, 19, 0x9e));
    assert_false(erratum_affects(ERRATUM_BDM106, 6, 0));
    assert_true(erratum_affects(ERRATUM_SKL014, 6, 0x8c));
    assert_false(erratum_affects(ERRATUM_SKL014, 6, 0x8f));
    assert_false(erratum_affects(ERRATUM_SKL014, 6, 0x97));
    assert_false(erratum_affects(ERRATUM_SKL014, 19, 1));
    assert_false(erratum_affects(ERRATUM_BDM70, 6, 0x5c));
    assert_true(erratum_affects(ERRATUM_TGL052, 6, 0xbd));
    assert_false(erratum_affects(ERRATUM_TGL052, 6, 0x7e));
    assert_true(erratum_is_measured(ERRATUM_SKL141, 6, 0x5e));
    assert_false(erratum_is_measured(ERRATUM_SKL141, 6, 0xa5));
    for (enum erratum erratum = 0; erratum < ERRATA; erratum++)
        for (unsigned model = 0; model <= UINT8_MAX; model++)
            assert_true(erratum_affects(erratum, 6, model) ||
                        !erratum_is_measured(erratum, 6, model));
}

UNIT_TEST(registers_are_given_by_field)
{
    assert_string_equal(REGISTER_TEXT(IA32_RTIT_STATUS, 0x10), "STATUS=0x10 (Error)");
    assert_string_equal(
        REGISTER_TEXT(IA32_RTIT_CTL, 0x304a005),
        "CTL=0x304a005 (TraceEn OS BranchEn MTCFreq=0x2 PSBFreq=0x3 reserved=0x40000)");
    assert_string_equal(REGISTER_TEXT(IA32_RTIT_ADDR_B(1), 0x1000), "ADDR1_B=0x1000");
    assert_non_null(strstr(REGISTER_TEXT(IA32_RTIT_CTL, UINT64_MAX), ")"));
}
