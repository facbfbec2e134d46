/* The kernel's clock.h, on virtual time: a wait of 30 s costs none. The TSC counts nanoseconds. */
#include "kernel/time/clock.h"

#include "tools/acpi_check/board/board.h"

/* So that a loop which only polls comes to its deadline too. */
#define COST_OF_A_READ (200 * MICROSECOND)

uint64_t board_now_ns;

uint64_t board_read_clock(void)
{
    return board_now_ns += COST_OF_A_READ;
}

uint64_t clock_ticks_to_ns(uint64_t ticks)
{
    return ticks;
}

void clock_delay(uint64_t ns)
{
    board_now_ns += ns;
}

struct deadline deadline_in(uint64_t ns)
{
    return (struct deadline){.start = board_now_ns, .ticks = ns};
}

bool deadline_passed(struct deadline deadline)
{
    return board_read_clock() - deadline.start >= deadline.ticks;
}
