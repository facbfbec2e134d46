// Built with: $(PTEMU_UNDER_TEST)
/* The emulator's power events and log, and what each fault changes. */
#include <string.h>

#include "tests/host/emulator/rig.h"
#include "tools/ptemu/model/machine.h"

enum { A = RIG_BUFFER, B = A + 2 * PAGE, LOOP = RIG_TABLE | END, JUMPS_PER_PAGE = PAGE / 3 + 1 };

static void sleep_and_wake(void)
{
    ptemu_machine_sleep(&rig.machine);
    ptemu_machine_wake(&rig.machine);
}

static void trace_a_little(void)
{
    rig_use_range(A, PAGE);
    rig_write(CTL, KERNEL);
    rig_jump(3);
}

static void the_log_tells_a_sleep_with_trace_en_set(void **state)
{
    (void)state;
    rig_start("");
    rig.tsc = 0x1234;
    trace_a_little();
    sleep_and_wake();
    assert_string_equal(rig_log(), "enable cpu=0 tsc=0x1234 ctl=0x2005 base=0x400000 mask=0xfff|"
                                   "write cpu=0 start=0x400000 size=0x2b|sleep|wake|");
    assert_int_equal(rig_read(CTL) | rig_read(STATUS) | rig_read(BASE), 0);
    assert_int_equal(rig_read(MASK), 0x7f);
}

static void the_log_is_completed_at_exit(void **state)
{
    (void)state;
    rig_start("");
    trace_a_little();
    ptemu_machine_exit(&rig.machine);
    assert_non_null(strstr(rig_log(), "write cpu=0 start=0x400000"));
}

static void only_a_warm_reset_keeps_the_msrs(void **state)
{
    (void)state;
    rig_start("");
    trace_a_little();
    ptemu_machine_reset(&rig.machine, false);
    assert_int_equal(rig_read(CTL), KERNEL & ~TRACE);
    assert_int_equal(rig_read(STATUS) & 0xff, 0);
    assert_int_equal(rig_read(BASE), A);
    ptemu_machine_reset(&rig.machine, true);
    assert_int_equal(rig_read(CTL) | rig_read(BASE), 0);
}

static void dropped_writes_begin_at_the_first_wake(void **state)
{
    (void)state;
    rig_start("fault=ignore-base-write fault=stale-offset");
    for (int awake = 0; awake < 2; awake++) {
        rig_write(BASE, A);
        rig_write(MASK, 0x2000000fff);
        assert_int_equal(rig_read(BASE), awake ? 0 : A);
        assert_int_equal(rig_read(MASK), awake ? 0xfff : 0x2000000fff);
        sleep_and_wake();
    }
}

static void overrun_and_ignore_stop(void **state)
{
    (void)state;
    rig_start("fault=overrun fault=ignore-stop");
    RIG_USE_TABLE(A | STOP, B, LOOP);
    rig_write(CTL, KERNEL | TOPA);
    rig_jump(JUMPS_PER_PAGE);
    rig_write(CTL, 0);
    assert_non_null(strstr(rig_log(), "start=0x400000 size=0x1018|write cpu=0 start=0x402000"));
    assert_false(rig_is_blank(A + PAGE, 16));
    assert_int_equal(rig_read(STATUS) & 0xff, 0);
}

static unsigned count_in(const char *text, const char *part)
{
    unsigned count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void one_wild_write_a_wake_and_none_by_firmware(void **state)
{
    (void)state;
    rig_start("fault=wild-write fault=firmware-tracing");
    for (unsigned wakes = 0; wakes < 3; wakes++) {
        rig_write(CTL, 0);
        assert_int_equal(count_in(rig_log(), "start=0x8000a40 size=0x18"), wakes ? wakes - 1 : 0);
        for (int enables = 0; enables < 2; enables++) {
            trace_a_little();
            rig_write(CTL, 0);
        }
        assert_int_equal(count_in(rig_log(), "start=0x8000a40 size=0x18"), wakes);
        sleep_and_wake();
    }
}

static void drop_packets_loses_one_in_seven(void **state)
{
    (void)state;
    rig_start("fault=drop-packets");
    trace_a_little();
    rig_jump(68);
    assert_int_equal(count_in(rig_packets(), "tip "), 60);
}

static void silent_error_writes_nothing_and_says_nothing(void **state)
{
    (void)state;
    rig_start("fault=silent-error");
    RIG_USE_TABLE(LOOP);
    rig_write(CTL, KERNEL | TOPA);
    assert_int_equal(rig_read(STATUS) | rig.bytes_written, 0);
}

static void stuck_bits(void **state)
{
    (void)state;
    rig_start("fault=stuck-bits");
    rig_write(STATUS, ERROR | STOPPED);
    rig_write(ADDR + 1, UINT32_MAX);
    rig_write(CTL, KERNEL | 0x800);
    assert_int_equal(rig_read(ADDR + 1), INT32_MAX);
    assert_int_equal(rig_read(CTL), KERNEL);
    assert_int_equal(rig_read(STATUS) & 0xff, 0);
    assert_int_equal(rig_read(MASK) & 0xff, 0x7e);
}

static void wrong_payloads(void **state)
{
    (void)state;
    rig_start("fault=bad-timing fault=wrong-ip");
    rig_use_range(A, PAGE);
    rig_write(CTL, KERNEL | MTC);
    rig.tsc += 1000;
    rig_jump(2);
    rig_write(CTL, 0);
    assert_string_equal(rig_packets(), "psb|tsc 10000000000|cbr 0|pip 8000|psbend|mode 64|"
                                       "pge 00100001|tip 0000|fup 0001|pgd|");
}

static void lost_psb(void **state)
{
    (void)state;
    rig_start("fault=lost-psb");
    trace_a_little();
    rig_jump(JUMPS_PER_PAGE - 100);
    assert_int_equal(count_in(rig_packets(), "psb|"), 1);
    assert_int_equal(rig_read(STATUS), 7);
}

static void only_shared_msrs_reaches_another_cpu(void **state)
{
    (void)state;
    for (int shared = 0; shared < 2; shared++) {
        struct ptemu_cpu other = {0};

        rig_start(shared ? "fault=shared-msrs" : "");
        ptemu_machine_add_cpu(&rig.machine, &other, 1);
        rig_write(BASE, A);
        assert_int_equal(other.msr.output_base, shared ? A : 0);
    }
}

static void late_flush_comes_at_the_second_read(void **state)
{
    (void)state;
    rig_start("fault=late-flush");
    trace_a_little();
    rig_write(CTL, 0);

    uint64_t offset = rig_read(MASK) >> 32;

    assert_true(rig_is_blank(A + offset, 24));
    assert_int_equal(rig_read(MASK) >> 32, offset + 24);
    assert_int_equal(rig_read(MASK) >> 32, offset + 24);
    assert_false(rig_is_blank(A + offset, 24));
}

static void keep_state_keeps_even_trace_en(void **state)
{
    (void)state;
    rig_start("fault=keep-state");
    trace_a_little();
    sleep_and_wake();
    assert_int_equal(rig_read(CTL), KERNEL);
    assert_int_equal(rig_read(BASE), A);
    assert_non_null(strstr(rig_log(), "mask=0x2b00000fff by=firmware|"));
}

static void garbage_is_new_each_time_and_could_have_been_written(void **state)
{
    static const uint32_t msrs[] = {BASE, MASK, CTL, STATUS, CR3_MATCH};

    (void)state;
    for (const struct ptemu_profile *profile = ptemu_profiles; profile->name; profile++) {
        uint64_t last_mask = 0x7f;
        char options[64];

        snprintf(options, sizeof(options), "cpu=%s fault=garbage-after-wake", profile->name);
        rig_start(options);
        for (int wake = 0; wake < 20; wake++) {
            assert_int_equal(rig_read(BASE) == 0, wake == 0);
            sleep_and_wake();
            assert_true(rig_read(MASK) != last_mask && !(rig_read(CTL) & TRACE));
            last_mask = rig_read(MASK);
            for (size_t i = 0; i < COUNT_OF(msrs); i++)
                rig_write(msrs[i], rig_read(msrs[i]));
        }
    }
}

static void firmware_traces_for_ever_without_touching_ram(void **state)
{
    static const char *const cases[] = {"fault=firmware-tracing",
                                        "fault=firmware-tracing cpu=broadwell"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig_start(cases[i]);
        rig.place.ip = 0xfff0;
        for (int wake = 0; wake < 2; wake++) {
            rig_jump(3 * JUMPS_PER_PAGE);
            assert_int_equal(rig_read(STATUS) & 0xff, 7);
            sleep_and_wake();
        }
        assert_int_equal(count_in(rig_log(), "by=firmware|write cpu=0 start=0xfef01000 "
                                             "size=0x1000|sleep"),
                         2);
        assert_true(rig_is_blank(0, RIG_RAM));
    }
}

static void a_scribble_changes_every_byte_every_time(void **state)
{
    enum { START = 0x7c00, SIZE = 48 };
    uint8_t before[SIZE];

    (void)state;
    rig_start("fault=firmware-scribble");
    for (int wake = 0; wake < 100; wake++) {
        memcpy(before, rig.ram + START, SIZE);
        sleep_and_wake();
        for (size_t i = 0; i < SIZE; i++)
            assert_int_not_equal(rig.ram[START + i], before[i]);
    }
    assert_true(rig_is_blank(0, START) && rig_is_blank(START + SIZE, 0x10000));
    assert_int_equal(count_in(rig_log(), "sleep|scribble start=0x7c00 size=0x30|wake|"), 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_log_tells_a_sleep_with_trace_en_set),
        cmocka_unit_test(the_log_is_completed_at_exit),
        cmocka_unit_test(only_a_warm_reset_keeps_the_msrs),
        cmocka_unit_test(dropped_writes_begin_at_the_first_wake),
        cmocka_unit_test(overrun_and_ignore_stop),
        cmocka_unit_test(one_wild_write_a_wake_and_none_by_firmware),
        cmocka_unit_test(drop_packets_loses_one_in_seven),
        cmocka_unit_test(silent_error_writes_nothing_and_says_nothing),
        cmocka_unit_test(stuck_bits),
        cmocka_unit_test(wrong_payloads),
        cmocka_unit_test(lost_psb),
        cmocka_unit_test(only_shared_msrs_reaches_another_cpu),
        cmocka_unit_test(late_flush_comes_at_the_second_read),
        cmocka_unit_test(keep_state_keeps_even_trace_en),
        cmocka_unit_test(garbage_is_new_each_time_and_could_have_been_written),
        cmocka_unit_test(firmware_traces_for_ever_without_touching_ram),
        cmocka_unit_test(a_scribble_changes_every_byte_every_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
