// Built with: $(PTEMU_UNDER_TEST)
/* The emulator's CPUID leaves and MSRs: reset values, what sticks, and every #GP rule. */
#include "tests/host/emulator/fake_host.h"
#include "tools/ptemu/model/cpuid.h"
#include "tools/ptemu/model/machine.h"

static void assert_faults(uint32_t msr, uint64_t value)
{
    uint64_t before = fake_read(msr);

    assert_false(fake_try_write(msr, value));
    assert_int_equal(fake_read(msr), before);
}

/* The bits that can be written alone, and read back. */
static uint64_t writable_bits(uint32_t msr)
{
    uint64_t bits = 0;

    for (unsigned bit = 0; bit < 64; bit++) {
        if (fake_try_write(msr, BIT(bit)))
            bits |= fake_read(msr) & BIT(bit);
        fake_write(msr, 0);
    }
    return bits;
}

UNIT_TEST(cpuid_has_the_real_values)
{
    static const struct {
        const char *name;
        unsigned cpu;
        uint32_t eax, ebx, ecx, eax_1, ebx_1;
    } dumps[] = {
        {"cpu=broadwell", 0, 0, 0x001, 0x00000001, 0, 0},
        {"cpu=skylake", 1, 1, 0x00f, 0x00000007, 0x02490002, 0x003f3fff},
        {"cpu=cometlake", 0, 1, 0x00f, 0x00000003, 0x02490002, 0x003f3fff},
        {"cpu=goldmont", 0, 1, 0x00f, 0x80000007, 0x02490002, 0x003fffff},
        {"cpu=icelake", 0, 1, 0x00f, 0x00000007, 0x02490002, 0x003f1fff},
        {"cpu=alderlake", 2, 1, 0x05f, 0x00000007, 0x02490002, 0x003f003f},
        {"cpu=alderlake", 3, 1, 0x05f, 0x80000007, 0x02490002, 0x003f003f},
        {"cpu=sapphirerapids", 1, 1, 0x05f, 0x00000007, 0x02490002, 0x003f003f},
        {"cpu=lunarlake", 0, 1, 0x15f, 0x00000007, 0x02490002, 0x003f003f},
        {"cpu=lunarlake", 1, 1, 0x15f, 0x80000007, 0x02490002, 0x003f003f},
    };

    for (size_t i = 0; i < COUNT_OF(dumps); i++) {
        struct ptemu_cpuid seen[2], real[2] = {{dumps[i].eax, dumps[i].ebx, dumps[i].ecx, 0},
                                               {dumps[i].eax_1, dumps[i].ebx_1, 0, 0}};

        fake_start(dumps[i].name);
        ptemu_machine_add_cpu(&fake.machine, &fake.cpu, dumps[i].cpu);
        ptemu_cpuid_amend(&fake.cpu, 0x14, 0, &seen[0]);
        ptemu_cpuid_amend(&fake.cpu, 0x14, 1, &seen[1]);
        assert_memory_equal(seen, real, sizeof(real));
    }
}

UNIT_TEST(reset_values)
{
    static const uint32_t zero[] = {BASE, CTL, STATUS, CR3_MATCH, ADDR, ADDR + 3, 0x38e};

    fake_start("");
    for (size_t i = 0; i < COUNT_OF(zero); i++)
        assert_int_equal(fake_read(zero[i]), 0);
    assert_int_equal(fake_read(MASK), 0x7f);
}

UNIT_TEST(reserved_bits_follow_the_profile)
{
    /* Of the fields, a lone bit is legal only if its value is in the bitmap, or is below 3. */
    static const struct {
        const char *cpu;
        uint64_t ctl, status;
    } cases[] = {
        {"cpu=icelake", 0x3307782f8f, 0x1ffff00000030},
        {"cpu=alderlake", 0x100003307383faf, 0x1ffff000000f0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fake_start(cases[i].cpu);
        assert_int_equal(writable_bits(STATUS), cases[i].status);
        assert_int_equal(writable_bits(BASE), 0xffffffff80);
        assert_int_equal(writable_bits(MASK), UINT64_MAX);
        assert_int_equal(writable_bits(CR3_MATCH), ~UINT64_C(0x1f));
        assert_int_equal(writable_bits(CTL), cases[i].ctl);
    }
}

UNIT_TEST(reserved_bits_fault)
{
    fake_start("");
    assert_faults(CTL, BIT(18));
    assert_faults(STATUS, BIT(3));
    assert_faults(STATUS, BIT(6));
    assert_faults(STATUS, BIT(49));
    assert_faults(BASE, BIT(6));
    assert_faults(BASE, BIT(FAKE_ADDRESS_BITS));
    assert_faults(CR3_MATCH, BIT(4));
    assert_faults(0x38e, 0);
    fake_write(STATUS, 7);
    assert_int_equal(fake_read(STATUS), 0);
}

UNIT_TEST(fields_must_be_in_their_bitmaps)
{
    fake_start("cpu=icelake");
    for (uint64_t n = 0; n < 16; n++) {
        assert_int_equal(fake_try_write(CTL, n << 14), n % 3 == 0 && n <= 9);
        assert_int_equal(fake_try_write(CTL, n << 19), n <= 12);
        assert_int_equal(fake_try_write(CTL, n << 24), n <= 5);
        assert_int_equal(fake_try_write(CTL, n << 36), n <= 2);
        assert_int_equal(fake_try_write(CTL, n << 40), n == 0);
    }
}

UNIT_TEST(address_ranges)
{
    fake_start("");
    fake_write(ADDR + 3, 0xffff800000000000);
    fake_write(ADDR + 2, 0x00007fffffffffff);
    assert_int_equal(fake_read(ADDR + 3), 0xffff800000000000);
    assert_faults(ADDR, 0x0000800000000000);
    assert_faults(ADDR + 1, 0xffff7fffffffffff);
    assert_false(fake_try_read(ADDR + 4) || fake_try_write(ADDR + 4, 0));
    fake_start("cpu=sapphirerapids");
    fake_write(ADDR, 0xff00000000000000);
    fake_write(ADDR, 0x00ffffffffffffff);
    assert_faults(ADDR, 0x0100000000000000);
}

UNIT_TEST(trace_en_locks_the_registers)
{
    static const uint32_t locked[] = {BASE, MASK, STATUS, CR3_MATCH, ADDR, ADDR + 3};

    for (uint64_t status = 0; status <= STOPPED; status += ERROR) {
        fake_start("");
        fake_write(STATUS, status);
        fake_write(CTL, KERNEL);
        assert_int_equal(fake_read(STATUS) & 0xff, status ? status : 7);
        assert_int_equal(fake.bytes_written == 0, status != 0);
        for (size_t i = 0; i < COUNT_OF(locked); i++)
            assert_faults(locked[i], fake_read(locked[i]));
        assert_faults(CTL, KERNEL | USER);
        fake_write(CTL, KERNEL);
        fake_write(CTL, USER);
        assert_int_equal(fake_read(CTL), USER);
    }
}

UNIT_TEST(enabling_needs_what_the_cpu_has)
{
    fake_start("cpu=cometlake");
    assert_faults(CTL, KERNEL);
    fake_write(CTL, TRACE | TOPA);
    fake_start("cpu=broadwell");
    assert_faults(CTL, TRACE | TOPA);
    fake_write(CTL, KERNEL);
    assert_int_equal(fake_read(CTL), KERNEL | TOPA);
}

UNIT_TEST(no_gp_ignores_the_access)
{
    fake_start("fault=no-gp");
    fake_write(BASE, 1);
    assert_int_equal(fake_read(BASE), 0);
    assert_int_equal(fake_read(ADDR + 7), 0);
}

#define DESCRIBED "core=d06d0 leaf=80000008:0:302e:0:0:0 msr=570:400:400:fffffffffffffa00 "

UNIT_TEST(a_described_cpu_has_the_given_msrs_and_no_others)
{
    fake_start(DESCRIBED "msr=561:7f:3f0000007f:0");
    assert_int_equal(fake_read(CTL), TSC);
    assert_int_equal(writable_bits(CTL), 0x5fe);
    assert_int_equal(fake.cpu.output.step, 64);
    assert_false(fake_try_read(CR3_MATCH));
}

UNIT_TEST(described_kinds_keep_their_order_or_take_turns)
{
    fake_start(DESCRIBED DESCRIBED "cores=001");

    const struct ptemu_options *options = &fake.machine.options;

    assert_ptr_equal(ptemu_options_core(options, 1, 3), &options->cores[0]);
    assert_ptr_equal(ptemu_options_core(options, 2, 3), &options->cores[1]);
    assert_ptr_equal(ptemu_options_core(options, 1, 2), &options->cores[1]);
}
