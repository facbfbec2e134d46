// Built with: drivers/acpi/ec.c $(BOARD)/board/controller.c $(STAND_INS)
#include "drivers/acpi/ec.h"
#include "kernel/time/clock.h"
#include "tests/host/unit/unit.h"
#include "tools/acpi_check/board/board.h"
#include "tools/acpi_check/board/controller.h"

enum { WORKING = -1 };

static const struct ec ec = {.command_port = 0x66, .data_port = 0x62};
static struct controller controller;
static int stuck_status = WORKING;

uint32_t board_in(uint16_t port, unsigned size)
{
    assert_int_equal(size, 1);
    if (stuck_status != WORKING)
        return stuck_status;
    return port == ec.command_port ? controller_status(&controller) : controller_read(&controller);
}

void board_out(uint16_t port, unsigned size, uint32_t value)
{
    assert_int_equal(size, 1);
    (port == ec.command_port ? controller_command : controller_write)(&controller, value);
}

/* Firmware may have left it busy, or with an answer that nobody fetched. */
UNIT_TEST(it_behaves_as_memory_in_whatever_state_it_is_found)
{
    uint8_t expected[256] = {0}, value;
    uint64_t seed = 1;

    for (int i = 0; i < 10000; i++) {
        uint8_t address = random_below(&seed, 256);

        controller.busy_reads = random_below(&seed, 5);
        controller.output_full = random_below(&seed, 2);
        if (random_below(&seed, 2)) {
            expected[address] = random_below(&seed, 256);
            assert_true(ec_write(&ec, address, expected[address]));
        } else {
            assert_true(ec_read(&ec, address, &value));
            assert_int_equal(value, expected[address]);
        }
    }
}

UNIT_TEST(events_are_drained_up_to_a_limit)
{
    controller = (struct controller){.events = EC_EVENTS_MAX + 7};
    assert_int_equal(ec_drain_events(&ec), EC_EVENTS_MAX);
    assert_int_equal(ec_drain_events(&ec), 7);
    assert_int_equal(ec_drain_events(&ec), 0);
}

UNIT_TEST(a_stuck_controller_costs_less_than_a_second)
{
    static const uint8_t statuses[] = {0x00, 0x02, 0x22, 0xff};
    uint8_t value;

    for (size_t i = 0; i < ARRAY_SIZE(statuses); i++) {
        stuck_status = statuses[i];
        board_now_ns = 0;
        assert_false(ec_read(&ec, 0, &value));
        assert_in_range(board_now_ns, 0, SECOND);
        assert_int_equal(ec_drain_events(&ec), 0);
    }
    stuck_status = WORKING;
}
