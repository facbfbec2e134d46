// Built with: $(PTEMU_UNDER_TEST)
/* Where the emulator's bytes go: the single range, the ToPA engine, its errors and the PMI. */
#include <string.h>

#include "tests/host/emulator/fake_host.h"

enum { A = FAKE_BUFFER, B = A + 2 * PAGE, C = B + 2 * PAGE, LOOP = FAKE_TABLE | END };
enum { JUMPS_PER_PAGE = PAGE / 3 + 1 };

#define MASK_AT(index, offset) ((uint64_t)(offset) << 32 | (index) << 7 | 0x7f)

static void trace_jumps(uint64_t ctl, unsigned jumps)
{
    fake_write(CTL, KERNEL | ctl);
    fake_jump(jumps);
    fake_write(CTL, 0);
}

UNIT_TEST(the_reset_state_is_a_ring_of_128_bytes_at_0)
{
    fake_start("");
    trace_jumps(0, 100);
    assert_int_equal(fake_read(MASK), MASK_AT(0, fake.bytes_written % 128));
    assert_int_equal(fake_read(STATUS), fake.bytes_written << 32);
    assert_non_null(
        strstr(fake_log(), "|write cpu=0 start=0x0 size=0x80|disable cpu=0 base=0x0 mask=0x"));
    assert_true(fake_is_blank(128, PAGE));
}

UNIT_TEST(stop_leaves_the_offset_at_the_size)
{
    fake_start("");
    FAKE_USE_TABLE(A | INT, B | SIZE_8K | INT | STOP, C, LOOP);
    fake_write(CTL, KERNEL | TOPA);
    fake_jump(4 * JUMPS_PER_PAGE);
    assert_int_equal(fake_read(CTL), KERNEL | TOPA);
    assert_int_equal(fake_read(STATUS) & 0xff, STOPPED);
    assert_int_equal(fake_read(MASK), MASK_AT(1, 2 * PAGE));
    assert_int_equal(fake.bytes_written, 3 * PAGE);
    assert_int_equal(fake.pmis, 2);

    fake_write(CTL, 0);
    fake_write(STATUS, 0);
    trace_jumps(TOPA, 1);
    assert_non_null(strstr(fake_log(), "error cpu=0 reason=offset-too-large"));
}

UNIT_TEST(the_pmi_sets_a_status_bit_that_software_clears)
{
    fake_start("");
    FAKE_USE_TABLE(A | INT, B, LOOP);
    trace_jumps(TOPA, JUMPS_PER_PAGE);
    assert_int_equal(fake.mask_at_pmi, MASK_AT(1, 0));
    fake_write(0x390, BIT(54));
    assert_int_equal(fake_read(0x38e), BIT(55));
    fake_write(0x390, BIT(55));
    assert_int_equal(fake_read(0x38e), 0);
}

UNIT_TEST(a_single_entry_cpu_warns_early_and_wraps)
{
    fake_start("cpu=broadwell");
    FAKE_USE_TABLE(A | INT, LOOP);
    trace_jumps(TOPA, PAGE / 8);
    assert_int_equal(fake.pmis, 1);
    assert_int_equal(fake.mask_at_pmi, MASK_AT(0, PAGE - 256));
    assert_int_equal(fake_read(MASK), MASK_AT(0, fake.bytes_written - PAGE));
    assert_int_equal(fake_read(STATUS), 0);
}

UNIT_TEST(operational_errors)
{
    static const struct {
        const char *cpu, *reason;
        uint64_t ctl, base, mask, entries[2], written;
    } cases[] = {
        {"", "mask-has-hole", 0, A, 0xeff, {0}, 0},
        {"", "range-misaligned", 0, A + 0x800, 0xfff, {0}, 0},
        {"", "offset-too-large", 0, A, MASK_AT(1, 0x100), {0}, 0},
        {"", "table-misaligned", TOPA, FAKE_TABLE + 0x80, 0, {A, LOOP}, 0},
        {"", "offset-too-large", TOPA, FAKE_TABLE, MASK_AT(0, PAGE), {A, LOOP}, 0},
        {"", "region-misaligned", TOPA, FAKE_TABLE, 0, {(A + PAGE) | SIZE_8K}, 0},
        {"", "end-in-entry-0", TOPA, FAKE_TABLE, 0, {LOOP}, 0},
        {"", "reserved-bit", TOPA, FAKE_TABLE, 0, {A | BIT(FAKE_ADDRESS_BITS)}, 0},
        {"", "reserved-bit", TOPA, FAKE_TABLE, 0, {0xf000ff53f000ff53}, 0},
        {"", "reserved-bit", TOPA, FAKE_TABLE, 0, {A, B | 2}, PAGE},
        {"", "reserved-bit", TOPA, FAKE_TABLE, 0, {A, B | 8}, PAGE},
        {"", "reserved-bit", TOPA, FAKE_TABLE, 0, {A, B | 0x20}, PAGE},
        {"", "reserved-bit", TOPA, FAKE_TABLE, 0, {A, B | 0x400}, PAGE},
        {"", "reserved-bit", TOPA, FAKE_TABLE, 0, {A, B | 0x800}, PAGE},
        {"", "end-with-int-or-stop", TOPA, FAKE_TABLE, 0, {A, LOOP | INT}, PAGE},
        {"", "end-with-int-or-stop", TOPA, FAKE_TABLE, 0, {A, LOOP | STOP}, PAGE},
        {"cpu=broadwell", "not-single-entry", TOPA, FAKE_TABLE, 0, {A, B}, PAGE},
        {"cpu=broadwell", "not-single-entry", TOPA, FAKE_TABLE, 0, {A, B | END}, PAGE},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fake_start(cases[i].cpu);
        fake_use_table(cases[i].entries, 2);
        fake_write(BASE, cases[i].base);
        fake_write(MASK, cases[i].mask);
        trace_jumps(cases[i].ctl, 2 * JUMPS_PER_PAGE);
        assert_int_equal(fake_read(STATUS) & 0xff, ERROR);
        assert_int_equal(fake.bytes_written, cases[i].written);
        assert_non_null(strstr(fake_log(), cases[i].reason));
    }
}

/* The first entry is zero, so the first region is the table itself. */
UNIT_TEST(base_0_takes_page_0_for_a_table)
{
    fake_start("");
    trace_jumps(TOPA, 2 * JUMPS_PER_PAGE);
    assert_non_null(strstr(fake_log(), "reason=reserved-bit|write cpu=0 start=0x0 size=0x1000|"));
}

UNIT_TEST(slack_delays_bytes_msrs_and_the_pmi)
{
    fake_start("slack=on");
    FAKE_USE_TABLE(A | INT, B, LOOP);
    fake_write(CTL, KERNEL | TOPA);
    fake_jump(10);
    assert_int_equal(fake_read(MASK), MASK_AT(0, fake.bytes_written));
    assert_in_range(fake.bytes_written, 0, 16);
    while (fake.bytes_written < PAGE)
        fake_jump(1);
    assert_int_equal(fake.pmis, 0);
    fake_write(CTL, 0);
    assert_int_equal(fake.pmis, 1);
    assert_true(fake.mask_at_pmi > MASK_AT(1, 0));
}

UNIT_TEST(slack_delays_an_error_until_there_is_output)
{
    fake_start("slack=on");
    FAKE_USE_TABLE(LOOP);
    fake_write(STATUS, BIT(32)); /* no PSB is due */
    fake_write(CTL, KERNEL | TOPA);
    assert_int_equal(fake_read(STATUS) & (ERROR | TRIGGER), TRIGGER);
    fake_write(CTL, 0);
    assert_int_equal(fake_read(STATUS) & (ERROR | TRIGGER), ERROR);
    assert_int_equal(fake.bytes_written, 0);
}

UNIT_TEST(slack_sees_an_edited_table_only_after_an_enable)
{
    for (int slack = 0; slack < 2; slack++) {
        fake_start(slack ? "slack=on" : "");
        FAKE_USE_TABLE(A, LOOP);
        fake_write(CTL, KERNEL | TOPA);
        fake_jump(JUMPS_PER_PAGE / 4);
        *(uint64_t *)(fake.ram + FAKE_TABLE) = B;
        trace_jumps(TOPA, JUMPS_PER_PAGE);
        assert_int_equal(fake_is_blank(B, PAGE), slack);
        trace_jumps(TOPA, 1);
        assert_false(fake_is_blank(B, PAGE));
    }
}

UNIT_TEST(a_preserved_pmi_comes_again_until_it_is_cleared)
{
    const uint64_t preserve = TOPA | BIT(56), pending = 0x80;

    fake_start("cpu=alderlake");
    FAKE_USE_TABLE(A | INT, B, LOOP);
    trace_jumps(preserve, JUMPS_PER_PAGE);
    assert_int_equal(fake_read(STATUS) & 0xff, pending);
    trace_jumps(preserve, 1);
    assert_int_equal(fake.pmis, 2);
    fake_write(STATUS, 0);
    trace_jumps(preserve, 1);
    assert_int_equal(fake.pmis, 2);
}

enum { REGIONS = 90, SLOT = 8 * PAGE, STREAM = 2 << 20 };

/* Chains regions of random sizes through random tables, and returns how many have INT. */
static unsigned build_chain(unsigned short random[3], struct ptemu_range regions[REGIONS])
{
    uint64_t *entry = (uint64_t *)(fake.ram + FAKE_TABLE), table = FAKE_TABLE;
    unsigned interrupts = 0;

    for (uint64_t i = 0; i < REGIONS; i++) {
        uint64_t order = nrand48(random) % 3, interrupt = nrand48(random) % 2;
        uint64_t start = FAKE_BUFFER + i * 37 % REGIONS * SLOT;

        regions[i] = (struct ptemu_range){start, start + (PAGE << order)};
        *entry++ = start | order << 6 | interrupt * INT | (i == REGIONS - 1 ? STOP : 0);
        interrupts += interrupt;
        if (nrand48(random) % 4 == 0) {
            table += PAGE;
            *entry = table | END;
            entry = (uint64_t *)(fake.ram + table);
        }
    }
    fake_write(BASE, FAKE_TABLE);
    return interrupts;
}

static void toggle_and_jump(unsigned short seed, uint64_t ctl)
{
    unsigned short random[3] = {0, seed, 1};

    while (fake.bytes_written < STREAM / 2 && !(fake_read(STATUS) & STOPPED))
        trace_jumps(ctl, nrand48(random) % (seed % 2 ? 3000 : 300000));
}

static uint64_t logged_bytes(void)
{
    uint64_t total = 0;

    for (char *at = (char *)fake_log(); (at = strstr(at, "size="));)
        total += strtoull(at + strlen("size="), &at, 0);
    return total;
}

/* However it is cut up, the stream is the one that a single range receives. */
UNIT_TEST(any_chain_carries_the_same_stream)
{
    static uint8_t stream[STREAM];

    for (unsigned short seed = 0; seed < 6; seed++) {
        unsigned short random[3] = {0, seed, 0};
        struct ptemu_range regions[REGIONS];
        uint64_t position = 0;

        fake_start("");
        fake_use_range(FAKE_BUFFER, STREAM);
        toggle_and_jump(seed, 0);
        memcpy(stream, fake.ram + FAKE_BUFFER, STREAM);

        fake_start("");
        unsigned interrupts = build_chain(random, regions);

        toggle_and_jump(seed, TOPA);
        for (unsigned i = 0; i < REGIONS; i++) {
            uint64_t size = regions[i].end - regions[i].start;

            assert_int_equal(memcmp(fake.ram + regions[i].start, stream + position, size), 0);
            assert_true(fake_is_blank(regions[i].end, SLOT - size));
            position += size;
        }
        assert_int_equal(fake.bytes_written, position);
        assert_int_equal(logged_bytes(), position);
        assert_int_equal(fake.pmis, interrupts);
    }
}
