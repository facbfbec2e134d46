/* A SATA drive gets one command, STANDBY IMMEDIATE, at which it empties its cache and parks. */
#include "drivers/drives/controller.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"

/* As indices of 32-bit words: the controller's, and then each port's. */
enum { GHC = 1, PI = 3, FIRST_PORT = 0x40, PORT_WORDS = 0x20, PORTS = 32 };
enum { CLB, CLB_HIGH, FB, FB_HIGH, IS, IE, CMD, TFD = 8, SIG, SSTS, SERR = 12, CI = 14 };
#define GHC_AHCI_ENABLE UINT32_C(0x80000000)
enum { CMD_START = 1, CMD_RECEIVE = 1 << 4, CMD_RECEIVING = 1 << 14, CMD_RUNNING = 1 << 15 };
enum { TFD_ERROR = 0x01, TFD_BUSY_OR_DATA = 0x88, SSTS_DETECTION = 0xf, SSTS_LINK_UP = 3 };
enum { IS_TASK_FILE_ERROR = 1 << 30, SIGNATURE_DISK = 0x101 };

/* Offsets in the controller's memory, which the ports use in turn. */
enum { COMMAND_LIST = 0, RECEIVED = 0x400, COMMAND_TABLE = 0x500 };
enum { FIS_TO_DEVICE = 0x27, FIS_IS_COMMAND = 0x80, FIS_WORDS = 5, STANDBY_IMMEDIATE = 0xe0 };

#define ENGINE_TIMEOUT (SECOND / 2)
#define LINK_TIMEOUT (2 * SECOND)
#define DISK_TIMEOUT (30 * SECOND) /* it may be spinning up */

static bool is_running(const struct controller *controller)
{
    uint32_t control = controller->registers[GHC];

    return control != UINT32_MAX && control & GHC_AHCI_ENABLE;
}

static bool clear_and_await(volatile uint32_t *port, uint32_t control, uint32_t status)
{
    if (port[CMD] & control)
        port[CMD] &= ~control;
    return drive_await(!(port[CMD] & status), ENGINE_TIMEOUT);
}

static bool stop_engines(volatile uint32_t *port)
{
    return clear_and_await(port, CMD_START, CMD_RUNNING) &&
           clear_and_await(port, CMD_RECEIVE, CMD_RECEIVING);
}

static bool has_link(const volatile uint32_t *port)
{
    return (port[SSTS] & SSTS_DETECTION) == SSTS_LINK_UP;
}

/* The command has no data, so its header lists no memory. */
static bool send_standby(volatile uint32_t *port, phys_t memory)
{
    const uint32_t header[] = {FIS_WORDS, 0, memory + COMMAND_TABLE, 0};
    const uint8_t fis[4 * FIS_WORDS] = {FIS_TO_DEVICE, FIS_IS_COMMAND, STANDBY_IMMEDIATE};

    memcpy(phys_to_virt(memory + COMMAND_LIST), header, sizeof(header));
    memcpy(phys_to_virt(memory + COMMAND_TABLE), fis, sizeof(fis));
    compiler_barrier();
    port[SERR] = UINT32_MAX;
    port[IS] = UINT32_MAX;
    port[CMD] |= CMD_START;
    port[CI] = 1;
    drive_await(!port[CI] || port[IS] & IS_TASK_FILE_ERROR, DISK_TIMEOUT);
    return !port[CI] && !(port[TFD] & TFD_ERROR);
}

/* NULL, or what went wrong. A port without a link is left alone: raising one may spin a disk up. */
static const char *stop_port(struct controller *controller, unsigned number, unsigned *stopped)
{
    volatile uint32_t *port = controller->registers + FIRST_PORT + (size_t)number * PORT_WORDS;
    bool had_link = controller->ports_seen & BIT(number);
    const char *problem = NULL;

    if (!drive_await(has_link(port), had_link ? LINK_TIMEOUT : 0))
        return had_link ? "its link has not come back" : NULL;
    controller->ports_seen |= BIT(number);
    port[IE] = 0;
    port[CLB] = controller->memory + COMMAND_LIST;
    port[CLB_HIGH] = 0;
    port[FB] = controller->memory + RECEIVED;
    port[FB_HIGH] = 0;
    port[SERR] = UINT32_MAX; /* until then it does not take the drive's first status */
    port[CMD] |= CMD_RECEIVE;
    if (!drive_await(!(port[TFD] & TFD_BUSY_OR_DATA), DISK_TIMEOUT))
        problem = "it stays busy";
    else if (port[SIG] == SIGNATURE_DISK && !send_standby(port, controller->memory))
        problem = "it does not complete STANDBY IMMEDIATE";
    else
        *stopped += port[SIG] == SIGNATURE_DISK;
    stop_engines(port);
    return problem;
}

static unsigned stop(struct controller *controller)
{
    volatile uint32_t *registers = controller->registers;
    unsigned stopped = 0;

    if (!is_running(controller))
        registers[GHC] = GHC_AHCI_ENABLE;

    uint32_t ports = registers[PI];

    /* Before any DMA is allowed: the engines may still hold firmware's commands and addresses. */
    for (unsigned number = 0; number < PORTS; number++)
        if (ports & BIT(number) &&
            !stop_engines(registers + FIRST_PORT + (size_t)number * PORT_WORDS)) {
            drive_failed(controller, NO_PORT, "its controller does not halt");
            return 0;
        }
    if (!controller_allow_dma(controller)) {
        drive_failed(controller, NO_PORT, "VT-d keeps its controller from reaching RAM");
        return 0;
    }
    for (int number = 0; number < PORTS; number++) {
        bool in_use = ports & ~controller->ports_failed & BIT(number);
        const char *problem = in_use ? stop_port(controller, number, &stopped) : NULL;

        if (problem)
            drive_failed(controller, number, problem);
    }
    return stopped;
}

const struct controller_kind ahci_kind = {
    .name = "sata",
    .class = 0x0106,
    .interface = 1,
    .bar = 5,
    .registers_size = sizeof(uint32_t) * (FIRST_PORT + PORTS * PORT_WORDS),
    .is_running = is_running,
    .stop = stop,
};
