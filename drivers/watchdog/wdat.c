#include "drivers/watchdog/wdat.h"

#include "drivers/acpi/tables.h"
#include "kernel/cpu/io.h"
#include "kernel/log/finding.h"

enum { ENTRIES_MAX = 256, ACCESS_DWORD = 3 };

static const struct acpi_table_wdat *wdat;
static const struct acpi_wdat_entry *entries;
static void *mappings[ENTRIES_MAX]; /* NULL for a port */
static uint32_t countdown;

static unsigned size_of(const struct acpi_generic_address *reg)
{
    return reg->access_width ? 1U << (reg->access_width - 1) : reg->bit_width / 8;
}

static uint32_t read_register(size_t index)
{
    const struct acpi_generic_address *reg = &entries[index].register_region;

    return mappings[index] ? mmio_read(mappings[index], size_of(reg))
                           : port_read(reg->address, size_of(reg));
}

static void write_field(size_t index, uint32_t value)
{
    const struct acpi_wdat_entry *entry = &entries[index];
    const struct acpi_generic_address *reg = &entry->register_region;

    value = (value & entry->mask) << reg->bit_offset;
    if (entry->instruction & ACPI_WDAT_PRESERVE_REGISTER)
        value |= read_register(index) & ~(entry->mask << reg->bit_offset);
    if (mappings[index])
        mmio_write(mappings[index], size_of(reg), value);
    else
        port_write(reg->address, size_of(reg), value);
}

/* False if the table has no such action. `matched` gets the result of its last comparison. */
static bool run(enum acpi_wdat_actions action, bool *matched)
{
    bool found = false;

    for (size_t i = 0; i < wdat->entries; i++) {
        const struct acpi_wdat_entry *entry = &entries[i];
        unsigned instruction = entry->instruction & ~ACPI_WDAT_PRESERVE_REGISTER;

        if (entry->action != action)
            continue;
        found = true;
        if (instruction == ACPI_WDAT_WRITE_VALUE)
            write_field(i, entry->value);
        else if (instruction == ACPI_WDAT_WRITE_COUNTDOWN)
            write_field(i, countdown);
        else if (instruction == ACPI_WDAT_READ_VALUE && matched)
            *matched = (read_register(i) >> entry->register_region.bit_offset & entry->mask) ==
                       entry->value;
    }
    return found;
}

static bool map_register(size_t index)
{
    const struct acpi_generic_address *reg = &entries[index].register_region;

    if (reg->access_width > ACCESS_DWORD || reg->bit_offset >= 32 || !reg->address)
        return false;

    unsigned size = size_of(reg);

    if (size != 1 && size != 2 && size != 4)
        return false;
    if (reg->space_id == ACPI_ADR_SPACE_SYSTEM_MEMORY)
        mappings[index] = acpi_os_map_memory(reg->address, size);
    return mappings[index] ||
           (reg->space_id == ACPI_ADR_SPACE_SYSTEM_IO && reg->address <= UINT16_MAX);
}

bool wdat_init(void)
{
    wdat = acpi_find_whole_table(ACPI_SIG_WDAT, 0, sizeof(*wdat));
    if (!wdat || !(wdat->flags & ACPI_WDAT_ENABLED))
        return false;
    entries = (const void *)(wdat + 1);

    bool sound = wdat->entries <= ENTRIES_MAX &&
                 wdat->entries <= (wdat->header.length - sizeof(*wdat)) / sizeof(*entries);

    for (size_t i = 0; sound && i < wdat->entries; i++)
        sound = map_register(i);
    if (!sound)
        FINDING(FINDING_ACPI, ACPI_SIG_WDAT,
                "the WDAT table is malformed, so its watchdog may reset the machine");
    return sound;
}

bool wdat_is_running(void)
{
    bool running = true;

    run(ACPI_WDAT_GET_RUNNING_STATE, &running);
    return running;
}

bool wdat_start(unsigned seconds)
{
    uint64_t period_ms = MAX(wdat->timer_period, 1U);
    uint64_t count = (seconds * UINT64_C(1000) + period_ms - 1) / period_ms;

    countdown = MIN(MAX(count, (uint64_t)wdat->min_count), (uint64_t)wdat->max_count);
    run(ACPI_WDAT_SET_REBOOT, NULL);
    run(ACPI_WDAT_SET_COUNTDOWN, NULL);
    wdat_feed();
    return run(ACPI_WDAT_SET_RUNNING_STATE, NULL) && wdat_is_running();
}

bool wdat_stop(void)
{
    bool running = false;

    if (run(ACPI_WDAT_SET_STOPPED_STATE, NULL)) {
        run(ACPI_WDAT_GET_RUNNING_STATE, &running);
        if (!running)
            return true;
    }
    countdown = wdat->max_count;
    run(ACPI_WDAT_SET_COUNTDOWN, NULL);
    wdat_feed();
    return false;
}

void wdat_feed(void)
{
    run(ACPI_WDAT_RESET, NULL);
}
