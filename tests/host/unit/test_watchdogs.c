// Built with: drivers/watchdog/tco.c drivers/watchdog/wdat.c drivers/pci/chipset.c $(STAND_INS)
/* What QEMU cannot show: the TCO timer of the 100 series, a locked one, and a WDAT like Intel's. */
#include "drivers/acpi/tables.h"
#include "drivers/pci/config.h"
#include "drivers/watchdog/tco.h"
#include "drivers/watchdog/wdat.h"
#include "kernel/log/finding.h"
#include "tests/host/unit/unit.h"

enum { BASE = 0x400, RELOAD = BASE, CONTROL = BASE + 8, PERIOD = BASE + 0x12 };
enum { NMI_NOW = 1 << 8, HALT = 1 << 11, OTHER_BIT = 1 << 12 };

struct acpi_table_fadt acpi_gbl_FADT;
static uint16_t ports[PERIOD + 1];
static bool locked, base_enabled;
static unsigned findings;

#define ENTRY(action_, instruction_, port, offset, value_, mask_)                              \
    {                                                                                          \
        .action = ACPI_WDAT_##action_, .instruction = (instruction_),                          \
        .register_region = {ACPI_ADR_SPACE_SYSTEM_IO, 16, offset, 2, port}, .value = (value_), \
        .mask = (mask_)                                                                        \
    }

static struct {
    struct acpi_table_wdat header;
    struct acpi_wdat_entry entries[5];
} PACKED wdat = {
    .header = {.header.length = sizeof(wdat),
               .timer_period = 600,
               .max_count = 0x3ff,
               .flags = ACPI_WDAT_ENABLED},
    .entries =
        {
            ENTRY(RESET, ACPI_WDAT_WRITE_VALUE, RELOAD, 0, 1, 0x3ff),
            ENTRY(SET_COUNTDOWN, ACPI_WDAT_WRITE_COUNTDOWN, PERIOD, 0, 0, 0x3ff),
            ENTRY(SET_RUNNING_STATE, ACPI_WDAT_WRITE_VALUE | ACPI_WDAT_PRESERVE_REGISTER, CONTROL,
                  11, 0, 1),
            ENTRY(GET_RUNNING_STATE, ACPI_WDAT_READ_VALUE, CONTROL, 11, 0, 1),
            ENTRY(SET_STOPPED_STATE, ACPI_WDAT_WRITE_VALUE | ACPI_WDAT_PRESERVE_REGISTER, CONTROL,
                  11, 1, 1),
        },
};

uint32_t board_in(uint16_t port, unsigned size)
{
    assert_int_equal(size, 2);
    return ports[port];
}

void board_out(uint16_t port, unsigned size, uint32_t value)
{
    assert_int_equal(size, 2);
    if (port != CONTROL || !locked)
        ports[port] = value;
}

/* The SMBus controller, at 00:1f.4. */
uint32_t pci_read(struct pci_address address, unsigned offset, unsigned size)
{
    const uint16_t space[0x80] = {
        [0] = 0x8086, [0x0a / 2] = 0x0c05, [0x50 / 2] = BASE | 1, [0x54 / 2] = base_enabled << 8};

    assert_int_equal(size, 2);
    return address.device == 0x1f && address.function == 4 ? space[offset / 2] : UINT16_MAX;
}

const void *acpi_find_whole_table(const char *signature, unsigned index, size_t size)
{
    return !strcmp(signature, "WDAT") && !index && size <= sizeof(wdat) ? &wdat : NULL;
}

void *acpi_os_map_memory(acpi_physical_address address, acpi_size size)
{
    fail_msg("%lu bytes at %#lx are no port", size, address);
    return NULL;
}

void finding_report(const struct finding *finding, const char *format, ...)
{
    (void)finding;
    (void)format;
    findings++;
}

static void check_stop(bool (*is_running)(void), bool (*stop)(void))
{
    for (int is_locked = 0; is_locked <= 1; is_locked++) {
        locked = is_locked;
        ports[CONTROL] = OTHER_BIT;
        ports[PERIOD] = 4;
        ports[RELOAD] = 0;
        assert_true(is_running());
        assert_int_equal(stop(), !locked);
        assert_int_equal(ports[CONTROL], OTHER_BIT | (locked ? 0 : HALT));
        assert_int_equal(ports[PERIOD], locked ? 0x3ff : 4);
        assert_int_equal(ports[RELOAD], locked);
    }
    locked = false;
}

static void check_start(bool (*start)(unsigned seconds))
{
    for (int is_locked = 1; is_locked >= 0; is_locked--) {
        locked = is_locked;
        ports[CONTROL] = OTHER_BIT | HALT;
        ports[RELOAD] = 0;
        assert_int_equal(start(31), !locked);
    }
    assert_int_equal(ports[CONTROL], OTHER_BIT);
    assert_int_equal(ports[PERIOD], 52); /* ticks of 0.6 s, rounded up */
    assert_int_equal(ports[RELOAD], 1);
}

UNIT_TEST(the_tco_timer_is_started_and_stopped_or_else_given_its_longest_period)
{
    assert_false(tco_init());
    base_enabled = true;
    assert_true(tco_init());
    check_start(tco_start);
    check_stop(tco_is_running, tco_stop);
    ports[CONTROL] = NMI_NOW;
    tco_stop();
    assert_int_equal(ports[CONTROL], HALT);
}

UNIT_TEST(so_is_the_one_in_a_wdat)
{
    wdat.header.entries = ARRAY_SIZE(wdat.entries);
    assert_true(wdat_init());
    check_start(wdat_start);
    check_stop(wdat_is_running, wdat_stop);
}

UNIT_TEST(a_wdat_that_claims_too_many_entries_is_a_finding)
{
    wdat.header.entries = ARRAY_SIZE(wdat.entries) + 1;
    assert_false(wdat_init());
    assert_int_equal(findings, 1);
}
