// Built with: $(PTEMU_UNDER_TEST)
/* The packets that the emulator sends for each event, as libipt's packet decoder reads them. */
#include <string.h>

#include "tests/host/emulator/rig.h"
#include "tools/ptemu/model/flow.h"

#define FIRST_PACKETS "psb|cbr|pip 7000|psbend|mode 64|pge 00100000|"

enum { BUFFER_BYTES = 1 << 20, CR3_FILTER = 0x80 };

static void start(const char *options, uint64_t ctl)
{
    rig_start(options);
    rig_use_range(RIG_BUFFER, BUFFER_BYTES);
    rig_write(CTL, ctl);
}

static void assert_trace_ends(const char *expected)
{
    rig_write(CTL, 0);

    const char *packets = rig_packets();

    assert_true(strlen(packets) >= strlen(expected));
    assert_string_equal(packets + strlen(packets) - strlen(expected), expected);
}

static void only_the_first_enable_has_a_psb(void **state)
{
    (void)state;
    start("", KERNEL);
    rig_write(CTL, 0);
    rig_write(CTL, KERNEL);
    rig_write(CTL, 0);
    rig_write(STATUS, 0);
    rig_write(CTL, KERNEL);
    assert_string_equal(rig_packets(), FIRST_PACKETS "fup 0000|pgd|cbr|mode 64|pge 0000|"
                                                     "fup 0000|pgd|" FIRST_PACKETS);
}

static void every_enable_of_a_broadwell_has_a_psb(void **state)
{
    (void)state;
    rig_start("cpu=broadwell");
    RIG_USE_TABLE(RIG_BUFFER, RIG_TABLE | END);
    rig_write(CTL, KERNEL | TOPA);
    rig_write(CTL, 0);
    rig_write(CTL, KERNEL | TOPA);
    assert_string_equal(rig_packets(), FIRST_PACKETS "fup 0000|pgd|" FIRST_PACKETS);
}

static void psbs_come_at_their_frequency(void **state)
{
    (void)state;
    for (uint64_t frequency = 0; frequency <= 5; frequency++) {
        size_t period = 2048 << frequency, last = 0, count = 0;

        start("", KERNEL | frequency << 24);
        rig_jump(period);
        for (size_t at = 16; at < rig.bytes_written; at++) {
            if (memcmp(rig.ram + RIG_BUFFER + at, rig.ram + RIG_BUFFER, 16) != 0)
                continue;
            assert_in_range(at - last, period, period + 2);
            last = at;
            count++;
        }
        assert_in_range(count, 2, 3);
    }
}

static void addresses_are_compressed(void **state)
{
    static const uint64_t targets[] = {RIG_CODE,    0x10fffe,           0x110000,
                                       0x100110000, 0xffff800000000000, 0xffff800000000010};

    (void)state;
    start("", KERNEL);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        rig_block(targets[i], PTEMU_EXIT_INDIRECT_JUMP);
    assert_trace_ends("tip fffe|tip 00110000|tip 000100110000|tip 800000000000|tip 0010|"
                      "fup 0010|pgd|");
}

static void returns_are_compressed_64_deep(void **state)
{
    (void)state;
    start("", KERNEL);
    for (int depth = 0; depth < 65; depth++)
        rig_block(RIG_CODE, PTEMU_EXIT_INDIRECT_CALL);
    for (int depth = 0; depth <= 65; depth++)
        rig_block(RIG_CODE + 2, PTEMU_EXIT_RETURN);
    assert_trace_ends("tnt TTTTTT|tnt TTTT|tip 0002|fup 0002|pgd|");
}

static void only_atoms_add_the_cs_base(void **state)
{
    (void)state;
    for (int atom = 0; atom < 2; atom++) {
        start(atom ? "cpu=goldmont" : "cpu=skylake", KERNEL);
        rig_block(RIG_CODE, PTEMU_EXIT_FAR);
        rig.place = (struct ptemu_place){.cs_base = 0x100400, .cr3 = 0x7000, .bits = 32};
        rig_block(0x20, PTEMU_EXIT_FALL);
        assert_trace_ends(atom ? "mode 32|tip 0420|fup 0420|pgd|"
                               : "mode 32|tip 00000020|fup 0020|pgd|");
    }
}

static void the_cr3_filter_ignores_the_low_bits(void **state)
{
    static const uint64_t spaces[] = {0x9018, 0x7000};

    (void)state;
    start("", 0);
    rig_write(CR3_MATCH, 0x9fe0);
    rig_write(CTL, KERNEL | CR3_FILTER);
    assert_int_equal(rig_read(STATUS) & 7, 5);
    rig_block(RIG_CODE, PTEMU_EXIT_MOV_CR3);
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        rig.place.cr3 = spaces[i];
        rig_block(rig.place.ip + 2, PTEMU_EXIT_MOV_CR3);
    }
    assert_trace_ends("psb|cbr|psbend|pip 9000|mode 64|pge 00100002|pgd|");
}

static void skl014_drops_the_target_of_a_direct_jump(void **state)
{
    (void)state;
    for (int affected = 0; affected < 2; affected++) {
        start(affected ? "slack=on cpu=icelake" : "slack=on cpu=alderlake", 0);
        rig_write(ADDR, RIG_CODE);
        rig_write(ADDR + 1, RIG_CODE + 1);
        rig_write(CTL, KERNEL | BIT(32));
        rig_block(RIG_CODE, PTEMU_EXIT_JUMP);
        rig_block(RIG_CODE + 2, PTEMU_EXIT_FALL);
        rig_write(CTL, 0);
        assert_non_null(strstr(rig_packets(), affected ? "|pgd|" : "|pgd 00"));
    }
}

static void slack_lets_results_overtake_a_tip(void **state)
{
    (void)state;
    for (int slack = 0; slack < 2; slack++) {
        start(slack ? "slack=lossless" : "", KERNEL);
        for (int i = 0; i < 20; i++) {
            rig_block(RIG_CODE, PTEMU_EXIT_COND);
            rig_block(RIG_CODE + 2, PTEMU_EXIT_INDIRECT_JUMP);
        }
        rig_write(CTL, 0);
        assert_int_equal(strstr(rig_packets(), "tnt NN") != NULL, slack);
        assert_int_equal(strstr(rig_packets(), "mode.tsx") != NULL, slack);
    }
}

static void slack_leaves_out_a_mode_that_has_not_changed(void **state)
{
    (void)state;
    for (int slack = 0; slack < 2; slack++) {
        start(slack ? "slack=lossless" : "", KERNEL);
        rig_block(RIG_CODE, PTEMU_EXIT_FAR);
        rig.place.cpl = 3;
        rig_block(RIG_CODE, PTEMU_EXIT_FAR);
        rig.place.cpl = 0;
        rig_block(RIG_CODE, PTEMU_EXIT_FALL);
        rig_write(CTL, 0);
        assert_non_null(strstr(rig_packets(), slack ? "|pgd|pge " : "|pgd|mode 64|pge "));
    }
}

static void trace_stop_clears_filter_en(void **state)
{
    (void)state;
    start("slack=on", 0); /* so that STATUS shows it after the stop */
    rig_write(ADDR, RIG_CODE + 8);
    rig_write(ADDR + 1, RIG_CODE + 8);
    rig_write(CTL, KERNEL | BIT(33));
    rig_block(RIG_CODE, PTEMU_EXIT_INDIRECT_JUMP);
    assert_int_equal(rig_read(STATUS) & 0xff, 7);
    rig_block(RIG_CODE + 8, PTEMU_EXIT_FALL);
    assert_int_equal(rig_read(STATUS) & 0xff, STOPPED | 2);
}

static void an_smi_pauses_the_trace(void **state)
{
    (void)state;
    start("", KERNEL);
    ptemu_flow_before_interrupt(&rig.cpu);
    rig.place = (struct ptemu_place){.ip = 0x8000, .bits = 16, .smm = true};
    ptemu_flow_delivered(&rig.cpu);
    assert_int_equal(rig_read(CTL), KERNEL & ~TRACE);
    rig_jump(5);
    rig_block(0x8000, PTEMU_EXIT_FAR);
    rig_block(0x8010, PTEMU_EXIT_FAR);
    rig.place = (struct ptemu_place){.cr3 = 0x7000, .bits = 64};
    rig_block(RIG_CODE, PTEMU_EXIT_FALL);
    assert_int_equal(rig_read(CTL), KERNEL);
    assert_string_equal(rig_packets(), FIRST_PACKETS "fup 0000|pgd|cbr|mode 64|pge 0000|");
}

static void mtcs_count_the_crystal_and_resynchronise_after_a_gap(void **state)
{
    (void)state;
    start("", 0);
    rig.tsc = 100 * 0x107f5 + 42;
    rig_write(CTL, TRACE | TSC | MTC | 3 << 14);
    rig.tsc += 100UL * 20;
    rig_jump(100);
    rig.tsc = 100 * 0x20000 + 1;
    rig_jump(100);
    rig.tsc += 100UL * 8;
    rig_write(CTL, 0);
    assert_string_equal(rig_packets(), "psb|tsc 671bde|tma 7f5 2a|cbr|psbend|mtc ff|mtc 0|mtc 1|"
                                       "mtc 2|mtc 3|mtc 4|mtc 5|mtc 6|mtc 7|mtc 8|mtc 9|mtc a|"
                                       "mtc b|mtc c|mtc d|mtc e|mtc f|mtc 10|mtc 11|"
                                       "tsc c80001|tma 0 1|cbr|mtc 1|");
}

static void cyc_counts_from_its_threshold(void **state)
{
    static const uint64_t waits[] = {0, 15, 1, 31, 32, 0x123456789};

    (void)state;
    start("", KERNEL | CYC | 5 << 19);
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        rig.tsc += waits[i];
        rig_jump(1);
    }
    assert_trace_ends("pge 00100000|tip 0000|cyc 10|tip 0000|cyc 1f|tip 0000|cyc 20|tip 0000|"
                      "cyc 123456789|tip 0000|fup 0000|pgd|");
}

static void every_condition_of_a_branch_to_the_next_instruction(void **state)
{
    /* Bit n: whether opcode 0x70 + n is taken. */
    static const struct {
        uint64_t rflags;
        uint16_t taken;
    } cases[] = {{0, 0xaaaa},    {0x1, 0xaa66},   {0x4, 0xa6aa},  {0x40, 0x6a5a},
                 {0x80, 0x59aa}, {0x800, 0x5aa9}, {0x880, 0xa9a9}};
    struct ptemu_block jecxz = ptemu_block_describe(3, (uint8_t[]){0x67, 0xe3, 0}, 3, 64);

    (void)state;
    for (uint8_t n = 0; n < 16; n++) {
        struct ptemu_block block = ptemu_block_describe(2, (uint8_t[]){0x70 + n, 0}, 2, 64);

        for (size_t i = 0; i < COUNT_OF(cases); i++)
            assert_int_equal(ptemu_block_taken(block, cases[i].rflags, 0), cases[i].taken >> n & 1);
    }
    assert_true(ptemu_block_taken(jecxz, 0, BIT(32)));
    assert_false(ptemu_block_taken(jecxz, 0, BIT(31)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_first_enable_has_a_psb),
        cmocka_unit_test(every_enable_of_a_broadwell_has_a_psb),
        cmocka_unit_test(psbs_come_at_their_frequency),
        cmocka_unit_test(addresses_are_compressed),
        cmocka_unit_test(returns_are_compressed_64_deep),
        cmocka_unit_test(only_atoms_add_the_cs_base),
        cmocka_unit_test(the_cr3_filter_ignores_the_low_bits),
        cmocka_unit_test(skl014_drops_the_target_of_a_direct_jump),
        cmocka_unit_test(slack_lets_results_overtake_a_tip),
        cmocka_unit_test(slack_leaves_out_a_mode_that_has_not_changed),
        cmocka_unit_test(trace_stop_clears_filter_en),
        cmocka_unit_test(an_smi_pauses_the_trace),
        cmocka_unit_test(mtcs_count_the_crystal_and_resynchronise_after_a_gap),
        cmocka_unit_test(cyc_counts_from_its_threshold),
        cmocka_unit_test(every_condition_of_a_branch_to_the_next_instruction),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
