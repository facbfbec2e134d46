/* The I/O ports, a byte at a time, with the chipset's power-management registers among them. */
#include "drivers/acpi/regions.h"
#include "kernel/time/clock.h"
#include "tools/acpi_check/board/board.h"
#include "tools/acpi_check/board/cmos.h"
#include "tools/acpi_check/board/controller.h"

#define FADT acpi_gbl_FADT

/* In the upper byte of their registers, but for SCI_EN. */
enum { PWRBTN = 1 << 0, RTC = 1 << 2, WAK_STS = 1 << 7, SLP_TYP_SHIFT = 2, SLP_EN = 1 << 5 };
enum { SCI_EN = 1, SLP_TYP_BITS = 7 };

void (*board_waking_vector)(unsigned sleep_type, bool by_alarm);

static struct controller controller;
static uint8_t chipset[UINT16_MAX + 1];

static bool is_in(uint16_t port, struct acpi_generic_address block, unsigned size)
{
    return block.space_id == ACPI_ADR_SPACE_SYSTEM_IO && block.address &&
           port - block.address < size;
}

/* Each of these blocks has its status registers in the first half, and their enables after. */
static bool is_event_register(uint16_t port, unsigned halves)
{
    return is_in(port, FADT.xpm1a_event_block, FADT.pm1_event_length / 2 * halves) ||
           is_in(port, FADT.xpm1b_event_block, FADT.pm1_event_length / 2 * halves) ||
           is_in(port, FADT.xgpe0_block, FADT.gpe0_block_length / 2 * halves) ||
           is_in(port, FADT.xgpe1_block, FADT.gpe1_block_length / 2 * halves);
}

static bool is_chipset(uint16_t port)
{
    return is_event_register(port, 2) || is_in(port, FADT.xpm1a_control_block, 2);
}

static uint8_t *register_byte(struct acpi_generic_address block, unsigned offset)
{
    return &chipset[(uint16_t)(block.address + offset)];
}

static void sleep_and_wake(unsigned sleep_type)
{
    uint8_t enabled = *register_byte(FADT.xpm1a_event_block, FADT.pm1_event_length / 2 + 1);
    bool by_alarm = enabled & RTC && cmos_await_alarm();

    *register_byte(FADT.xpm1a_event_block, 1) |= WAK_STS | (by_alarm ? RTC : PWRBTN);
    if (board_waking_vector)
        board_waking_vector(sleep_type, by_alarm);
}

static void write_chipset(uint16_t port, uint8_t byte)
{
    if (is_event_register(port, 1)) {
        chipset[port] &= ~byte;
    } else if (port == FADT.xpm1a_control_block.address + 1 && byte & SLP_EN) {
        chipset[port] = byte & ~SLP_EN;
        sleep_and_wake(byte >> SLP_TYP_SHIFT & SLP_TYP_BITS);
    } else {
        chipset[port] = byte;
    }
}

static bool is_cmos(uint16_t port)
{
    return port >= CMOS_FIRST_PORT && port < CMOS_FIRST_PORT + CMOS_PORTS;
}

static uint8_t read_byte(uint16_t port)
{
    if (is_cmos(port))
        return cmos_in(port);
    if (port && port == acpi_ec().command_port)
        return controller_status(&controller);
    if (port && port == acpi_ec().data_port)
        return controller_read(&controller);
    if (is_in(port, FADT.xpm_timer_block, 4)) {
        uint64_t ticks = board_now_ns / MILLISECOND * ACPI_PM_TIMER_FREQUENCY / 1000;

        return ticks >> 8 * (port - FADT.xpm_timer_block.address);
    }
    return is_chipset(port) ? chipset[port] : *(uint8_t *)board_map(BOARD_PORTS + port, 1);
}

static void write_byte(uint16_t port, uint8_t byte)
{
    if (port == FADT.smi_command && byte == FADT.acpi_enable)
        *register_byte(FADT.xpm1a_control_block, 0) |= SCI_EN;
    if (is_cmos(port))
        cmos_out(port, byte);
    else if (port && port == acpi_ec().command_port)
        controller_command(&controller, byte);
    else if (port && port == acpi_ec().data_port)
        controller_write(&controller, byte);
    else if (is_chipset(port))
        write_chipset(port, byte);
    else
        *(uint8_t *)board_map(BOARD_PORTS + port, 1) = byte;
}

uint32_t board_in(uint16_t port, unsigned size)
{
    uint32_t value = 0;

    for (unsigned i = 0; i < size; i++)
        value |= (uint32_t)read_byte(port + i) << 8 * i;
    return value;
}

void board_out(uint16_t port, unsigned size, uint32_t value)
{
    for (unsigned i = 0; i < size; i++)
        write_byte(port + i, value >> 8 * i);
}
