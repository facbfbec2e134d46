/* An NVMe drive is stopped through two registers. It gets no command, and no doorbell is rung. */
#include "drivers/drives/controller.h"

/* As indices of 32-bit words. */
enum { CAP, CAP_HIGH, INTMS = 3, CC = 5, CSTS = 7, AQA = 9, ASQ, ASQ_HIGH, ACQ, ACQ_HIGH };
enum { CC_ENABLE = 1, CC_SHUTDOWN = 3 << 14, CC_NORMAL_SHUTDOWN = 1 << 14 };
enum { CC_ENTRY_SIZES = 6 << 16 | 4 << 20, CC_ALL_COMMAND_SETS = 6 << 4, CAP_HIGH_NVM = 1 << 5 };
enum { CSTS_READY = 1, CSTS_SHUTDOWN = 3 << 2, CSTS_SHUT_DOWN = 2 << 2 };
enum { QUEUE_ENTRIES = 32 };

#define SHUTDOWN_TIMEOUT (60 * SECOND)

static bool is_running(const struct controller *controller)
{
    uint32_t status = controller->registers[CSTS];

    return status != UINT32_MAX && status & CSTS_READY && controller->registers[CC] & CC_ENABLE;
}

/* The drive states its own limit, in half seconds. */
static bool await_ready(const volatile uint32_t *registers, uint32_t ready)
{
    return drive_await((registers[CSTS] & CSTS_READY) == ready,
                       ((registers[CAP] >> 24) + 1) * (SECOND / 2));
}

/* With admin queues that stay empty: a drive need not honour a shutdown while it is disabled. */
static bool start(struct controller *controller)
{
    volatile uint32_t *registers = controller->registers;

    registers[CC] = 0;
    if (!await_ready(registers, 0))
        return false;
    controller_allow_dma(controller); /* an empty queue can do without */
    registers[INTMS] = UINT32_MAX;
    registers[AQA] = (QUEUE_ENTRIES - 1) << 16 | (QUEUE_ENTRIES - 1);
    registers[ASQ] = controller->memory;
    registers[ASQ_HIGH] = 0;
    registers[ACQ] = controller->memory + PAGE_SIZE;
    registers[ACQ_HIGH] = 0;
    registers[CC] = CC_ENTRY_SIZES | (registers[CAP_HIGH] & CAP_HIGH_NVM ? 0 : CC_ALL_COMMAND_SETS);
    registers[CC] |= CC_ENABLE;
    return await_ready(registers, CSTS_READY);
}

static const char *shut_down(struct controller *controller)
{
    volatile uint32_t *registers = controller->registers;

    if (registers[CSTS] == UINT32_MAX)
        return "its registers read as all ones";
    if (!is_running(controller) && !start(controller))
        return "it does not become ready";
    registers[CC] = (registers[CC] & ~CC_SHUTDOWN) | CC_NORMAL_SHUTDOWN;
    if (!drive_await((registers[CSTS] & CSTS_SHUTDOWN) == CSTS_SHUT_DOWN, SHUTDOWN_TIMEOUT))
        return "its shutdown does not end";
    return NULL;
}

static unsigned stop(struct controller *controller)
{
    const char *problem = shut_down(controller);

    if (problem)
        drive_failed(controller, NO_PORT, problem);
    return !problem;
}

const struct controller_kind nvme_kind = {
    .name = "nvme",
    .class = 0x0108,
    .interface = 2,
    .bar = 0,
    .registers_size = PAGE_SIZE,
    .is_running = is_running,
    .stop = stop,
};
