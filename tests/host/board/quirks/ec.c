/* acpi-check's embedded controller, as a device of QEMU's. */
#include <stdlib.h>

#include "tests/host/board/quirks/quirks.h"
#include "tools/acpi_check/board/controller.h"

enum { DATA_PORT = 0x62, COMMAND_PORT = 0x66, INPUT_FULL = 0x02, EVENTS_AT_POWER_ON = 3 };

/* How MemoryRegionOps begins. Zeros are good defaults for the rest. */
struct region_ops {
    uint64_t (*read)(void *port, uint64_t offset, unsigned size);
    void (*write)(void *port, uint64_t offset, uint64_t value, unsigned size);
    char rest[256];
};

void *get_system_io(void);
void memory_region_init_io(void *region, void *owner, const struct region_ops *ops, void *opaque,
                           const char *name, uint64_t size);
void memory_region_add_subregion_overlap(void *parent, uint64_t offset, void *region, int priority);

/* tables/laptop.asl reads these: a constant, and how many events were never fetched. */
enum { AT_CONSTANT = 0x10, AT_EVENTS = 0x30 };

static struct controller ec = {
    .memory[AT_CONSTANT] = 0x78, 0x56, 0x34, 0x12, .events = EVENTS_AT_POWER_ON};
static bool is_mute;

static uint64_t read_port(void *port, uint64_t offset, unsigned size)
{
    (void)offset;
    (void)size;
    if (is_mute)
        return INPUT_FULL;
    return (uintptr_t)port == COMMAND_PORT ? controller_status(&ec) : controller_read(&ec);
}

static void write_port(void *port, uint64_t offset, uint64_t value, unsigned size)
{
    (void)offset;
    (void)size;
    ec.memory[AT_EVENTS] = ec.events;
    if ((uintptr_t)port == COMMAND_PORT)
        controller_command(&ec, value);
    else
        controller_write(&ec, value);
}

void port_attach(uintptr_t port, uint64_t (*read)(void *port, uint64_t offset, unsigned size),
                 void (*write)(void *port, uint64_t offset, uint64_t value, unsigned size))
{
    enum { LARGER_THAN_A_REGION = 1024 };
    struct region_ops *ops = malloc(sizeof(*ops));
    void *region = calloc(1, LARGER_THAN_A_REGION);

    *ops = (struct region_ops){.read = read, .write = write};
    memory_region_init_io(region, NULL, ops, (void *)port, "quirk", 1);
    memory_region_add_subregion_overlap(get_system_io(), port, region, 1);
}

void ec_attach(bool mute)
{
    is_mute = mute;
    port_attach(DATA_PORT, read_port, write_port);
    port_attach(COMMAND_PORT, read_port, write_port);
}
