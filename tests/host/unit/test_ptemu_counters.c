// Built with: $(PTEMU_UNDER_TEST)
/* The emulator's performance counters and C-state residency counters. */
#include "tests/host/emulator/fake_host.h"
#include "tools/ptemu/model/counter.h"
#include "tools/ptemu/model/cpuid.h"
#include "tools/ptemu/model/idle.h"
#include "tools/ptemu/model/machine.h"
#include "tools/ptemu/model/msr.h"

enum { PMC = 0xc1, SELECT = 0x186, GLOBAL_STATUS = 0x38e, GLOBAL_CTRL = 0x38f, DS_AREA = 0x600 };
enum { CYCLES = 0x40003c, RING_3 = 0x10000, RING_0 = 0x20000, PMI = 0x100000 };
enum { C3_RESIDENCY = 0x3fc, C6_RESIDENCY, C7_RESIDENCY };

static struct ptemu_cpuid leaf(uint32_t number)
{
    struct ptemu_cpuid answer = {0};

    ptemu_cpuid_amend(&fake.cpu, number, 0, &answer);
    return answer;
}

UNIT_TEST(neither_exists_without_its_option)
{
    fake_start("");
    assert_int_equal(leaf(0xa).eax | leaf(5).edx | leaf(1).ecx | leaf(1).edx, 0);
    assert_false(ptemu_msr_concerns(&fake.cpu, PMC) || ptemu_msr_concerns(&fake.cpu, DS_AREA) ||
                 ptemu_msr_concerns(&fake.cpu, C6_RESIDENCY));
    fake_start("counter=on c-states=on");
    assert_int_equal(leaf(0xa).eax, 0x07300402);
    assert_int_equal(leaf(1).edx | leaf(1).ecx, BIT(21) | BIT(3));
    assert_int_equal(leaf(5).edx, 0x11142120);
}

UNIT_TEST(a_counter_needs_its_event_its_ring_and_both_enables)
{
    fake_start("counter=on");
    fake_write(SELECT, CYCLES | RING_0);
    fake_write(SELECT + 1, CYCLES | RING_3);
    fake_write(SELECT + 2, (CYCLES ^ 0x100) | RING_0 | RING_3);
    fake_write(SELECT + 3, CYCLES | RING_0 | RING_3);
    fake_write(GLOBAL_CTRL, 7);
    ptemu_counter_run(&fake.cpu, 0, 5);
    ptemu_counter_run(&fake.cpu, 3, 7);
    assert_int_equal(fake_read(PMC), 5);
    assert_int_equal(fake_read(PMC + 1), 7);
    assert_int_equal(fake_read(PMC + 2) | fake_read(PMC + 3), 0);
}

UNIT_TEST(an_overflow_sets_its_bit_and_interrupts_if_asked_to)
{
    fake_start("counter=on");
    for (unsigned n = 0; n < 2; n++) {
        fake_write(PMC + n, 0x1234fffffff6);
        fake_write(SELECT + n, CYCLES | RING_0 | n * PMI);
    }
    ptemu_counter_run(&fake.cpu, 0, 9);
    assert_int_equal(fake_read(PMC), 0xffffffffffff);
    assert_int_equal(fake_read(GLOBAL_STATUS), 0);
    ptemu_counter_run(&fake.cpu, 0, 3);
    assert_int_equal(fake_read(PMC), 2);
    assert_int_equal(fake_read(GLOBAL_STATUS), 3);
    assert_int_equal(fake.pmis, 1);
}

UNIT_TEST(reserved_bits_fault)
{
    fake_start("counter=on c-states=on");
    assert_false(fake_try_write(SELECT, BIT(19)) || fake_try_write(GLOBAL_CTRL, BIT(4)) ||
                 fake_try_write(GLOBAL_CTRL, BIT(35)) || fake_try_write(DS_AREA, BIT(47)) ||
                 fake_try_write(C6_RESIDENCY, 0));
    fake_write(GLOBAL_CTRL, 0x70000000f);
}

UNIT_TEST(s3_loses_the_counters_but_for_the_one_that_firmware_starts)
{
    for (int firmware = 0; firmware < 2; firmware++) {
        fake_start(firmware ? "fault=firmware-counter" : "counter=on");
        fake_write(DS_AREA, 0xffff800000001000);
        fake_write(SELECT + 1, CYCLES | RING_0);
        fake_write(GLOBAL_CTRL, 2);
        ptemu_machine_sleep(&fake.machine);
        ptemu_machine_wake(&fake.machine);
        assert_int_equal(fake_read(DS_AREA) | fake_read(SELECT + 1), 0);
        assert_int_equal(fake_read(GLOBAL_CTRL), 0xf);
        assert_int_equal(fake_read(SELECT), firmware ? CYCLES | RING_0 | RING_3 : 0);
        assert_int_equal(fake.cpu.counting, firmware);
    }
}

static void idle(uint32_t hint, uint64_t ticks)
{
    ptemu_idle_enter(&fake.cpu, hint);
    fake.tsc += ticks;
    ptemu_idle_leave(&fake.cpu);
}

UNIT_TEST(residency_follows_the_hint_unless_it_is_demoted)
{
    static const uint32_t hints[] = {0x01, 0xf0, 0x10, 0x20, 0x33, 0x60};

    for (uint64_t deep = 0; deep < 2; deep++) {
        fake_start(deep ? "c-states=on" : "fault=idle-demoted");
        for (size_t i = 0; i < COUNT_OF(hints); i++)
            idle(hints[i], BIT(i));
        assert_int_equal(fake_read(C3_RESIDENCY), deep * 4);
        assert_int_equal(fake_read(C6_RESIDENCY), deep * 8);
        assert_int_equal(fake_read(C7_RESIDENCY), deep * (16 + 32));
    }
}

UNIT_TEST(the_trace_goes_on_after_c3_and_idle_loses_state_ends_it_in_c6)
{
    fake_start("fault=idle-loses-state");
    fake_use_range(FAKE_BUFFER, PAGE);
    fake_write(CTL, TRACE | TSC);
    idle(0x00, 0x10);
    idle(0x10, 0x10);
    assert_string_equal(fake_packets(), "psb|tsc 0|cbr|psbend|tsc 20|cbr|");
    idle(0x20, 1);
    assert_int_equal(fake_read(CTL) | fake_read(BASE), 0);
}
