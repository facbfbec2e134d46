// Built with: $(PTEMU_UNDER_TEST)
/* The packets that the emulator sends for each event, as libipt's packet decoder reads them. */
#include <string.h>

#include "tests/host/emulator/fake_host.h"
#include "tools/ptemu/model/flow.h"

#define FIRST_PACKETS "psb|cbr|pip 7000|psbend|mode 64|pge 00100000|"

enum { BUFFER_BYTES = 1 << 20, CR3_FILTER = 0x80 };

static void start(const char *options, uint64_t ctl)
{
    fake_start(options);
    fake_use_range(FAKE_BUFFER, BUFFER_BYTES);
    fake_write(CTL, ctl);
}

static void assert_trace_ends(const char *expected)
{
    fake_write(CTL, 0);

    const char *packets = fake_packets();

    assert_true(strlen(packets) >= strlen(expected));
    assert_string_equal(packets + strlen(packets) - strlen(expected), expected);
}

UNIT_TEST(only_the_first_enable_has_a_psb)
{
    start("", KERNEL);
    fake_write(CTL, 0);
    fake_write(CTL, KERNEL);
    fake_write(CTL, 0);
    fake_write(STATUS, 0);
    fake_write(CTL, KERNEL);
    assert_string_equal(fake_packets(), FIRST_PACKETS "fup 0000|pgd|cbr|mode 64|pge 0000|"
                                                      "fup 0000|pgd|" FIRST_PACKETS);
}

UNIT_TEST(psbs_come_at_their_frequency)
{
    for (uint64_t frequency = 0; frequency <= 5; frequency++) {
        size_t period = 2048 << frequency, last = 0, count = 0;

        start("", KERNEL | frequency << 24);
        fake_jump(period);
        for (size_t at = 16; at < fake.bytes_written; at++) {
            if (memcmp(fake.ram + FAKE_BUFFER + at, fake.ram + FAKE_BUFFER, 16) != 0)
                continue;
            assert_in_range(at - last, period, period + 2);
            last = at;
            count++;
        }
        assert_in_range(count, 2, 3);
    }
}

UNIT_TEST(addresses_are_compressed)
{
    static const uint64_t targets[] = {FAKE_CODE,   0x10fffe,           0x110000,
                                       0x100110000, 0xffff800000000000, 0xffff800000000010};

    start("", KERNEL);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        fake_block(targets[i], PTEMU_EXIT_INDIRECT_JUMP);
    assert_trace_ends("tip fffe|tip 00110000|tip 000100110000|tip 800000000000|tip 0010|"
                      "fup 0010|pgd|");
}

UNIT_TEST(returns_are_compressed_64_deep)
{
    start("", KERNEL);
    for (int depth = 0; depth < 65; depth++)
        fake_block(FAKE_CODE, PTEMU_EXIT_INDIRECT_CALL);
    for (int depth = 0; depth <= 65; depth++)
        fake_block(FAKE_CODE + 2, PTEMU_EXIT_RETURN);
    assert_trace_ends("tnt TTTTTT|tnt TTTT|tip 0002|fup 0002|pgd|");
}

UNIT_TEST(only_atoms_add_the_cs_base)
{
    for (int atom = 0; atom < 2; atom++) {
        start(atom ? "cpu=goldmont" : "", KERNEL);
        fake_block(FAKE_CODE, PTEMU_EXIT_FAR);
        fake.place = (struct ptemu_place){.cs_base = 0x100400, .cr3 = 0x7000, .bits = 32};
        fake_block(0x20, PTEMU_EXIT_FALL);
        assert_trace_ends(atom ? "mode 32|tip 0420|fup 0420|pgd|"
                               : "mode 32|tip 00000020|fup 0020|pgd|");
    }
}

UNIT_TEST(the_cr3_filter_ignores_the_low_bits)
{
    static const uint64_t spaces[] = {0x9018, 0x7000};

    start("", 0);
    fake_write(CR3_MATCH, 0x9fe0);
    fake_write(CTL, KERNEL | CR3_FILTER);
    assert_int_equal(fake_read(STATUS) & 7, 5);
    fake_block(FAKE_CODE, PTEMU_EXIT_MOV_CR3);
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        fake.place.cr3 = spaces[i];
        fake_block(fake.place.ip + 2, PTEMU_EXIT_MOV_CR3);
    }
    assert_trace_ends("psb|cbr|psbend|pip 9000|mode 64|pge 00100002|pgd|");
}

UNIT_TEST(skl014_drops_the_target_of_a_direct_jump)
{
    static const char *const cpus[] = {"cpu=alderlake slack=on", "cpu=icelake slack=on",
                                       "cpu=alderlake fault=skl014"};

    for (size_t affected = 0; affected < COUNT_OF(cpus); affected++) {
        start(cpus[affected], 0);
        fake_write(ADDR, FAKE_CODE);
        fake_write(ADDR + 1, FAKE_CODE + 1);
        fake_write(CTL, KERNEL | BIT(32));
        fake_block(FAKE_CODE, PTEMU_EXIT_JUMP);
        fake_block(FAKE_CODE + 2, PTEMU_EXIT_FALL);
        fake_write(CTL, 0);
        assert_non_null(strstr(fake_packets(), affected ? "|pgd|" : "|pgd 00"));
    }
}

UNIT_TEST(dis_tnt_leaves_only_the_tips)
{
    start("cpu=lunarlake", KERNEL | BIT(55));
    fake_block(FAKE_CODE, PTEMU_EXIT_COND);
    fake_block(FAKE_CODE + 2, PTEMU_EXIT_INDIRECT_JUMP);
    fake_block(FAKE_CODE, PTEMU_EXIT_FALL);
    assert_trace_ends("pge 00100000|tip 0000|fup 0000|pgd|");
}

UNIT_TEST(slack_lets_results_overtake_a_tip)
{
    for (int slack = 0; slack < 2; slack++) {
        start(slack ? "slack=lossless" : "", KERNEL);
        for (int i = 0; i < 20; i++) {
            fake_block(FAKE_CODE, PTEMU_EXIT_COND);
            fake_block(FAKE_CODE + 2, PTEMU_EXIT_INDIRECT_JUMP);
        }
        fake_write(CTL, 0);
        assert_int_equal(strstr(fake_packets(), "tnt NN") != NULL, slack);
        assert_int_equal(strstr(fake_packets(), "mode.tsx") != NULL, slack);
    }
}

UNIT_TEST(slack_leaves_out_a_mode_that_has_not_changed)
{
    for (int slack = 0; slack < 2; slack++) {
        start(slack ? "slack=lossless" : "", KERNEL);
        fake_block(FAKE_CODE, PTEMU_EXIT_FAR);
        fake.place.cpl = 3;
        fake_block(FAKE_CODE, PTEMU_EXIT_FAR);
        fake.place.cpl = 0;
        fake_block(FAKE_CODE, PTEMU_EXIT_FALL);
        fake_write(CTL, 0);
        assert_non_null(strstr(fake_packets(), slack ? "|pgd|pge " : "|pgd|mode 64|pge "));
    }
}

UNIT_TEST(trace_stop_clears_filter_en)
{
    start("slack=on", 0); /* so that STATUS shows it after the stop */
    fake_write(ADDR, FAKE_CODE + 8);
    fake_write(ADDR + 1, FAKE_CODE + 8);
    fake_write(CTL, KERNEL | BIT(33));
    fake_block(FAKE_CODE, PTEMU_EXIT_INDIRECT_JUMP);
    assert_int_equal(fake_read(STATUS) & 0xff, 7);
    fake_block(FAKE_CODE + 8, PTEMU_EXIT_FALL);
    assert_int_equal(fake_read(STATUS) & 0xff, STOPPED | 2);
}

UNIT_TEST(an_smi_pauses_the_trace)
{
    start("", KERNEL);
    ptemu_flow_before_interrupt(&fake.cpu);
    fake.place = (struct ptemu_place){.ip = 0x8000, .bits = 16, .smm = true};
    ptemu_flow_delivered(&fake.cpu);
    assert_int_equal(fake_read(CTL), KERNEL & ~TRACE);
    fake_jump(5);
    fake_block(0x8000, PTEMU_EXIT_FAR);
    fake_block(0x8010, PTEMU_EXIT_FAR);
    fake.place = (struct ptemu_place){.cr3 = 0x7000, .bits = 64};
    fake_block(FAKE_CODE, PTEMU_EXIT_FALL);
    assert_int_equal(fake_read(CTL), KERNEL);
    assert_string_equal(fake_packets(), FIRST_PACKETS "fup 0000|pgd|cbr|mode 64|pge 0000|");
}

UNIT_TEST(mtcs_count_the_crystal_and_resynchronise_after_a_gap)
{
    start("", 0);
    fake.tsc = 100 * 0x107f5 + 42;
    fake_write(CTL, TRACE | TSC | MTC | 3 << 14);
    fake.tsc += 100UL * 20;
    fake_jump(100);
    fake.tsc = 100 * 0x20000 + 1;
    fake_jump(100);
    fake.tsc += 100UL * 8;
    fake_write(CTL, 0);
    assert_string_equal(fake_packets(), "psb|tsc 671bde|tma 7f5 2a|cbr|psbend|mtc ff|mtc 0|mtc 1|"
                                        "mtc 2|mtc 3|mtc 4|mtc 5|mtc 6|mtc 7|mtc 8|mtc 9|mtc a|"
                                        "mtc b|mtc c|mtc d|mtc e|mtc f|mtc 10|mtc 11|"
                                        "tsc c80001|tma 0 1|cbr|mtc 1|");
}

UNIT_TEST(cyc_counts_from_its_threshold)
{
    static const uint64_t waits[] = {0, 15, 1, 31, 32, 0x123456789};

    start("", KERNEL | CYC | 5 << 19);
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        fake.tsc += waits[i];
        fake_jump(1);
    }
    assert_trace_ends("pge 00100000|tip 0000|cyc 10|tip 0000|cyc 1f|tip 0000|cyc 20|tip 0000|"
                      "cyc 123456789|tip 0000|fup 0000|pgd|");
}

UNIT_TEST(every_condition_of_a_branch_to_the_next_instruction)
{
    /* Bit n: whether opcode 0x70 + n is taken. */
    static const struct {
        uint64_t rflags;
        uint16_t taken;
    } cases[] = {{0, 0xaaaa},    {0x1, 0xaa66},   {0x4, 0xa6aa},  {0x40, 0x6a5a},
                 {0x80, 0x59aa}, {0x800, 0x5aa9}, {0x880, 0xa9a9}};
    struct ptemu_block jecxz = ptemu_block_describe(3, (uint8_t[]){0x67, 0xe3, 0}, 3, 64);

    for (uint8_t n = 0; n < 16; n++) {
        struct ptemu_block block = ptemu_block_describe(2, (uint8_t[]){0x70 + n, 0}, 2, 64);

        for (size_t i = 0; i < COUNT_OF(cases); i++)
            assert_int_equal(ptemu_block_taken(block, cases[i].rflags, 0), cases[i].taken >> n & 1);
    }
    assert_true(ptemu_block_taken(jecxz, 0, BIT(32)));
    assert_false(ptemu_block_taken(jecxz, 0, BIT(31)));
}

/* As INIT does. fake_block() gives a direct branch the next instruction as its target. */
UNIT_TEST(a_direct_branch_that_leads_elsewhere_shows_as_an_event_before_it)
{
    static const enum ptemu_exit exits[] = {PTEMU_EXIT_COND, PTEMU_EXIT_JUMP, PTEMU_EXIT_CALL};

    for (size_t i = 0; i < COUNT_OF(exits); i++) {
        start("", KERNEL);
        fake_block(FAKE_CODE, exits[i]);
        fake_block(FAKE_CODE + 0x500, PTEMU_EXIT_FALL);
        assert_trace_ends("fup 0000|tip 0500|fup 0500|pgd|");
    }
}
