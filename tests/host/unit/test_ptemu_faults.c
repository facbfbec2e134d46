// Built with: $(PTEMU_UNDER_TEST)
/* The emulator's power events and log, and what each fault changes. */
#include <string.h>

#include "tests/host/emulator/fake_host.h"
#include "tools/ptemu/model/machine.h"

enum { A = FAKE_BUFFER, B = A + 2 * PAGE, LOOP = FAKE_TABLE | END, JUMPS_PER_PAGE = PAGE / 3 + 1 };

static void sleep_and_wake(void)
{
    ptemu_machine_sleep(&fake.machine);
    ptemu_machine_wake(&fake.machine);
}

static void trace_a_little(void)
{
    fake_use_range(A, PAGE);
    fake_write(CTL, KERNEL);
    fake_jump(3);
}

UNIT_TEST(the_log_tells_a_sleep_with_trace_en_set)
{
    fake_start("");
    fake.tsc = 0x1234;
    trace_a_little();
    sleep_and_wake();
    assert_string_equal(fake_log(), "enable cpu=0 tsc=0x1234 ctl=0x2005 base=0x400000 mask=0xfff|"
                                    "write cpu=0 start=0x400000 size=0x2b|sleep|wake|");
    assert_int_equal(fake_read(CTL) | fake_read(STATUS) | fake_read(BASE), 0);
    assert_int_equal(fake_read(MASK), 0x7f);
}

UNIT_TEST(the_log_is_completed_at_exit)
{
    fake_start("");
    trace_a_little();
    ptemu_machine_exit(&fake.machine);
    assert_non_null(strstr(fake_log(), "write cpu=0 start=0x400000"));
}

UNIT_TEST(only_a_warm_reset_keeps_the_msrs)
{
    fake_start("");
    trace_a_little();
    ptemu_machine_reset(&fake.machine, false);
    assert_int_equal(fake_read(CTL), KERNEL & ~TRACE);
    assert_int_equal(fake_read(STATUS) & 0xff, 0);
    assert_int_equal(fake_read(BASE), A);
    ptemu_machine_reset(&fake.machine, true);
    assert_int_equal(fake_read(CTL) | fake_read(BASE), 0);
}

UNIT_TEST(dropped_writes_begin_at_the_first_wake)
{
    fake_start("fault=ignore-base-write fault=stale-offset");
    for (int awake = 0; awake < 2; awake++) {
        fake_write(BASE, A);
        fake_write(MASK, 0x2000000fff);
        assert_int_equal(fake_read(BASE), awake ? 0 : A);
        assert_int_equal(fake_read(MASK), awake ? 0xfff : 0x2000000fff);
        sleep_and_wake();
    }
}

UNIT_TEST(a_power_on_after_s4_is_a_wake)
{
    fake_start("after-s4=on fault=ignore-base-write");
    fake_write(BASE, A);
    assert_int_equal(fake_read(BASE), 0);
    assert_string_equal(fake_log(), "wake state=s4|"); /* after `sleep`, in place of the header */
}

UNIT_TEST(overrun_and_ignore_stop)
{
    fake_start("fault=overrun fault=ignore-stop");
    FAKE_USE_TABLE(A | STOP, B, LOOP);
    fake_write(CTL, KERNEL | TOPA);
    fake_jump(JUMPS_PER_PAGE);
    fake_write(CTL, 0);
    assert_non_null(strstr(fake_log(), "start=0x400000 size=0x1018|write cpu=0 start=0x402000"));
    assert_false(fake_is_blank(A + PAGE, 16));
    assert_int_equal(fake_read(STATUS) & 0xff, 0);
}

static unsigned count_in(const char *text, const char *part)
{
    unsigned count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

UNIT_TEST(one_wild_write_a_wake_and_none_by_firmware)
{
    fake_start("fault=wild-write fault=firmware-tracing");
    for (unsigned wakes = 0; wakes < 3; wakes++) {
        fake_write(CTL, 0);
        assert_int_equal(count_in(fake_log(), "start=0x8000a40 size=0x18"), wakes ? wakes - 1 : 0);
        for (int enables = 0; enables < 2; enables++) {
            trace_a_little();
            fake_write(CTL, 0);
        }
        assert_int_equal(count_in(fake_log(), "start=0x8000a40 size=0x18"), wakes);
        sleep_and_wake();
    }
}

UNIT_TEST(drop_packets_loses_one_in_seven)
{
    fake_start("fault=drop-packets");
    trace_a_little();
    fake_jump(68);
    assert_int_equal(count_in(fake_packets(), "tip "), 60);
}

UNIT_TEST(silent_error_writes_nothing_and_says_nothing)
{
    fake_start("fault=silent-error");
    FAKE_USE_TABLE(LOOP);
    fake_write(CTL, KERNEL | TOPA);
    assert_int_equal(fake_read(STATUS) | fake.bytes_written, 0);
}

UNIT_TEST(stuck_bits)
{
    fake_start("fault=stuck-bits");
    fake_write(STATUS, ERROR | STOPPED);
    fake_write(ADDR + 1, UINT32_MAX);
    fake_write(CTL, KERNEL | 0x800);
    assert_int_equal(fake_read(ADDR + 1), INT32_MAX);
    assert_int_equal(fake_read(CTL), KERNEL);
    assert_int_equal(fake_read(STATUS) & 0xff, 0);
    assert_int_equal(fake_read(MASK) & 0xff, 0x7e);
}

UNIT_TEST(wrong_payloads)
{
    fake_start("fault=bad-timing fault=wrong-ip");
    fake_use_range(A, PAGE);
    fake_write(CTL, KERNEL | MTC);
    fake.tsc += 1000;
    fake_jump(2);
    fake_write(CTL, 0);
    assert_string_equal(fake_packets(), "psb|tsc 10000000000|cbr 0|pip 8000|psbend|mode 64|"
                                        "pge 00100001|tip 0000|fup 0001|pgd|");
}

UNIT_TEST(lost_psb)
{
    fake_start("fault=lost-psb");
    trace_a_little();
    fake_jump(JUMPS_PER_PAGE - 100);
    assert_int_equal(count_in(fake_packets(), "psb|"), 1);
    assert_int_equal(fake_read(STATUS), 7);
}

UNIT_TEST(only_shared_msrs_reaches_another_cpu)
{
    for (int shared = 0; shared < 2; shared++) {
        struct ptemu_cpu other = {0};

        fake_start(shared ? "fault=shared-msrs" : "");
        ptemu_machine_add_cpu(&fake.machine, &other, 1);
        fake_write(BASE, A);
        assert_int_equal(other.msr.output_base, shared ? A : 0);
    }
}

UNIT_TEST(late_flush_comes_at_the_second_read)
{
    fake_start("fault=late-flush");
    trace_a_little();
    fake_write(CTL, 0);

    uint64_t offset = fake_read(MASK) >> 32;

    assert_true(fake_is_blank(A + offset, 24));
    assert_int_equal(fake_read(MASK) >> 32, offset + 24);
    assert_int_equal(fake_read(MASK) >> 32, offset + 24);
    assert_false(fake_is_blank(A + offset, 24));
}

UNIT_TEST(keep_state_keeps_even_trace_en)
{
    fake_start("fault=keep-state");
    trace_a_little();
    sleep_and_wake();
    assert_int_equal(fake_read(CTL), KERNEL);
    assert_int_equal(fake_read(BASE), A);
    assert_non_null(strstr(fake_log(), "mask=0x2b00000fff by=firmware|"));
}

UNIT_TEST(garbage_is_new_each_time_and_could_have_been_written)
{
    static const uint32_t msrs[] = {BASE, MASK, CTL, STATUS, CR3_MATCH};

    for (const struct ptemu_profile *profile = ptemu_profiles; profile->name; profile++) {
        uint64_t last_mask = 0x7f;
        char options[64];

        snprintf(options, sizeof(options), "cpu=%s fault=garbage-after-wake", profile->name);
        fake_start(options);
        for (int wake = 0; wake < 20; wake++) {
            assert_int_equal(fake_read(BASE) == 0, wake == 0);
            sleep_and_wake();
            assert_true(fake_read(MASK) != last_mask && !(fake_read(CTL) & TRACE));
            last_mask = fake_read(MASK);
            for (size_t i = 0; i < COUNT_OF(msrs); i++)
                fake_write(msrs[i], fake_read(msrs[i]));
        }
    }
}

UNIT_TEST(firmware_traces_for_ever_without_touching_ram)
{
    static const char *const cases[] = {"fault=firmware-tracing",
                                        "fault=firmware-tracing cpu=broadwell"};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fake_start(cases[i]);
        fake.place.ip = 0xfff0;
        for (int wake = 0; wake < 2; wake++) {
            fake_jump(3 * JUMPS_PER_PAGE);
            assert_int_equal(fake_read(STATUS) & 0xff, 7);
            sleep_and_wake();
        }
        assert_int_equal(count_in(fake_log(), "by=firmware|write cpu=0 start=0xfef01000 "
                                              "size=0x1000|sleep"),
                         2);
        assert_true(fake_is_blank(0, FAKE_RAM));
    }
}

UNIT_TEST(a_scribble_changes_every_byte_every_time)
{
    enum { START = 0x7c00, SIZE = 48 };
    uint8_t before[SIZE];

    fake_start("fault=firmware-scribble");
    for (int wake = 0; wake < 100; wake++) {
        memcpy(before, fake.ram + START, SIZE);
        sleep_and_wake();
        for (size_t i = 0; i < SIZE; i++)
            assert_int_not_equal(fake.ram[START + i], before[i]);
    }
    assert_true(fake_is_blank(0, START) && fake_is_blank(START + SIZE, 0x10000));
    assert_int_equal(count_in(fake_log(), "sleep|scribble start=0x7c00 size=0x30|wake|"), 100);
}
