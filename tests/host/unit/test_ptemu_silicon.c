// Built with: $(PTEMU_UNDER_TEST)
/* The emulator against measurements of real CPUs: their MSRs bit by bit, and their traces. */
#include <string.h>

#include "tests/host/emulator/decode.h"
#include "tests/host/emulator/fake_host.h"
#include "tools/ptemu/model/layout.h"

#define REAL_TRACES "../shared/silicon/"

enum { MAX_TRACE = 1 << 17, PSB_BYTES = 16 };

struct probe {
    uint32_t msr;
    uint64_t reads, ignored, faults;
};

static void assert_probe_finds(struct probe real)
{
    uint64_t ignored = 0, faults = 0;

    assert_int_equal(fake_read(real.msr), real.reads);
    for (unsigned bit = real.msr == CTL; bit < 64; bit++) {
        if (!fake_try_write(real.msr, real.reads ^ BIT(bit)))
            faults |= BIT(bit);
        else if (fake_read(real.msr) == real.reads)
            ignored |= BIT(bit);
        fake_write(real.msr, real.reads);
    }
    assert_int_equal(ignored, real.ignored);
    assert_int_equal(faults, real.faults);
}

/* The numbers are from VirtualBox's CPU database, whose probe this repeats. */
UNIT_TEST(broadwell_has_the_bits_of_an_i7_5600u)
{
    fake_start("cpu=broadwell");
    assert_probe_finds((struct probe){BASE, 0, 0, 0xffffff800000007f});
    assert_probe_finds((struct probe){MASK, 0x7f, 0x70000007f, 0xffffff80});
    assert_probe_finds((struct probe){CTL, 0x2100, 0x2100, 0xffffffffffffd272});
    assert_probe_finds((struct probe){STATUS, 0, 7, 0xffffffffffffffc8});
    assert_probe_finds((struct probe){CR3_MATCH, 0, 0, 0xffff00000000001f});
    assert_false(fake_try_read(ADDR));
}

UNIT_TEST(skylake_has_the_bits_of_an_i7_6700k)
{
    fake_start("cpu=skylake");
    assert_probe_finds((struct probe){BASE, 0, 0, 0xffffff800000007f});
    assert_probe_finds((struct probe){MASK, 0x7f, 0xf0000007f, 0});
    assert_probe_finds((struct probe){CTL, 0, 0, 0xffffffccf887d070});
    assert_probe_finds((struct probe){STATUS, 0, 0xf00000007, 0xfffe0000ffffffc8});
    assert_probe_finds((struct probe){CR3_MATCH, 0, 0, 0xfff});
    for (unsigned n = 0; n < 4; n++)
        assert_probe_finds((struct probe){ADDR + n, 0, 0, 0xffff800000000000});
}

UNIT_TEST(the_offset_moves_in_steps_and_no_byte_lies_beyond_it)
{
    static const struct {
        const char *options;
        unsigned step;
    } cases[] = {{"cpu=broadwell", 8},
                 {"cpu=skylake", 16},
                 {"step=32", 32},
                 {"cpu=skylake step=64 slack=on", 64},
                 {"cpu=broadwell step=128", 128},
                 {"step=256", 256}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t step = cases[i].step, low_bits = 0;

        fake_start(cases[i].options);
        FAKE_USE_TABLE(FAKE_BUFFER | SIZE_1M, FAKE_TABLE | END);
        fake_write(MASK, (step - 1) << 32);
        for (unsigned jumps = 0; jumps < 100; jumps++) {
            fake_write(CTL, KERNEL | TOPA);
            fake_jump(jumps);
            low_bits |= fake_read(MASK) >> 32;
            fake_write(CTL, 0);
            assert_int_equal(fake_read(MASK) >> 32, fake.bytes_written);
            assert_string_equal(strrchr(fake_packets(), 'p'), "pgd|");
        }
        assert_int_equal((low_bits | fake.bytes_written) % (2 * step), step);
    }
}

static void enable_on(const char *options, uint64_t ctl)
{
    fake_start(options);
    FAKE_USE_TABLE(FAKE_BUFFER, FAKE_TABLE | END);
    fake_write(CTL, ctl | TOPA);
}

UNIT_TEST(skylake_sends_the_packets_of_its_real_enables)
{
    enable_on("cpu=skylake", KERNEL | TSC | MTC);
    fake_write(CTL, 0);
    fake_write(CTL, KERNEL | TSC | MTC | TOPA);
    fake_write(CTL, 0);
    assert_string_equal(fake_packets(),
                        "psb|mode.tsx|mode 64|fup 000000100000|pip 7000|tsc 0|tma 0 0|cbr|psbend|"
                        "pge 000000100000|fup 000000100000|pgd|"
                        "tsc 0|tma 0 0|cbr|mode 64|pge 000000100000|fup 000000100000|pgd|");
}

UNIT_TEST(broadwell_sends_a_second_psb_when_tracing_begins)
{
    enable_on("cpu=broadwell", TRACE | USER | BRANCHES);
    fake_block(FAKE_CODE, PTEMU_EXIT_FAR);
    assert_string_equal(fake_packets(), "psb|cbr|");
    fake.place.cpl = 3;
    fake_block(FAKE_CODE, PTEMU_EXIT_FALL);
    fake_write(CTL, 0);
    assert_string_equal(fake_packets(), "psb|cbr|psbend|psb|cbr|mode.tsx|mode 64|fup 000000100000|"
                                        "psbend|pge 000000100000|fup 000000100000|pgd|");
}

UNIT_TEST(broadwell_holds_tips_back_behind_a_long_tnt)
{
    enable_on("cpu=broadwell", KERNEL);
    for (int i = 0; i < 8; i++) {
        fake_block(FAKE_CODE + 4 * i, PTEMU_EXIT_COND);
        fake_block(FAKE_CODE + 4 * i + 2, i % 4 ? PTEMU_EXIT_COND : PTEMU_EXIT_INDIRECT_JUMP);
    }
    fake_write(CTL, 0);
    assert_non_null(strstr(fake_packets(), "|long-tnt NNNNNNNNNNNNN|tip 0004|tip 0014|fup "));
}

static void place_again(const uint8_t *bytes, unsigned size)
{
    uint64_t words[2] = {0};

    memcpy(words, bytes, size);
    if (size == PSB_BYTES)
        ptemu_layout_long_packet(&fake.cpu, le64toh(words[0]), 8, le64toh(words[1]));
    else
        ptemu_layout_packet(&fake.cpu, le64toh(words[0]), size);
}

/*
 * Takes the PADs out of a real trace, has the emulator lay the packets out again, and returns the
 * share of them, in thousandths, that is as far from the packet before as in the real trace.
 */
static unsigned agreement(const char *options, const char *path)
{
    static uint8_t real[MAX_TRACE];
    static uint64_t offsets[MAX_TRACE];
    FILE *file = fopen(path, "rb");

    if (!file) {
        print_message("%s is absent\n", path);
        skip();
    }

    struct pt_config config = decode_config(real, fread(real, 1, sizeof(real), file));
    struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
    struct pt_packet packet;
    size_t count = 0, same = 0;
    uint64_t at, last = 0;

    fclose(file);
    fake_start(options);
    FAKE_USE_TABLE(FAKE_BUFFER | SIZE_1M, FAKE_TABLE | END);
    fake_write(CTL, TOPA);
    fake.cpu.trigger_en = true;
    ptemu_output_begin(&fake.cpu);
    assert_int_equal(pt_pkt_sync_forward(decoder), 0);
    while (pt_pkt_get_offset(decoder, &at) == 0 &&
           pt_pkt_next(decoder, &packet, sizeof(packet)) > 0) {
        if (packet.type == ppt_pad)
            continue;
        offsets[count++] = at;
        place_again(real + at, packet.size);
        if (packet.type == ppt_tip_pgd)
            ptemu_output_flush(&fake.cpu);
    }
    pt_pkt_free_decoder(decoder);
    ptemu_output_flush(&fake.cpu);

    config = decode_config(fake.ram + FAKE_BUFFER, fake.bytes_written);
    decoder = pt_pkt_alloc_decoder(&config);
    pt_pkt_sync_set(decoder, 0);
    for (size_t i = 0; i < count;) {
        pt_pkt_get_offset(decoder, &at);
        assert_true(pt_pkt_next(decoder, &packet, sizeof(packet)) > 0);
        if (packet.type == ppt_pad)
            continue;
        same += i == 0 || at - last == offsets[i] - offsets[i - 1];
        last = at;
        i++;
    }
    pt_pkt_free_decoder(decoder);
    print_message("%s, %s: %zu of %zu packets\n", path, options, same, count);
    return count ? 1000 * same / count : 0;
}

UNIT_TEST(packets_lie_as_in_real_traces)
{
    assert_int_equal(agreement("cpu=broadwell", REAL_TRACES "lldb-bdx-3842849.pt"), 1000);
    assert_int_equal(agreement("cpu=skylake", REAL_TRACES "quipper-0-cpu0.pt"), 1000);
    assert_int_equal(agreement("cpu=skylake", REAL_TRACES "quipper-piped-1-cpu3.pt"), 1000);
    assert_in_range(agreement("cpu=skylake", REAL_TRACES "lldb-skx-45.pt"), 990, 1000);
    assert_in_range(agreement("cpu=skylake", REAL_TRACES "dynamorio-hello.pt"), 990, 1000);
    assert_in_range(agreement("cpu=icelake", REAL_TRACES "quipper-0-cpu0.pt"), 0, 980);
}
