#include "drivers/acpi/regions.h"

#include "drivers/acpi/aml.h"
#include "drivers/clock/rtc.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"

enum { SPACE_SIZE = 256, GLOBAL_LOCK_TIMEOUT_MS = 1000 };

static struct ec ec;
static bool ec_needs_global_lock;

struct ec acpi_ec(void)
{
    return ec;
}

static bool fits_space(acpi_physical_address address, u32 bits)
{
    return bits % 8 == 0 && bits <= 64 && address <= SPACE_SIZE - bits / 8;
}

static acpi_status access_cmos(u32 function, acpi_physical_address address, u32 bits, u64 *value,
                               void *handler_context, void *region_context)
{
    uint8_t *bytes = (uint8_t *)value;

    (void)handler_context;
    (void)region_context;
    if (!fits_space(address, bits))
        return AE_BAD_PARAMETER;
    for (unsigned i = 0; i < bits / 8; i++)
        if ((function & ACPI_IO_MASK) == ACPI_READ)
            bytes[i] = cmos_read(address + i);
        else
            cmos_write(address + i, bytes[i]);
    return AE_OK;
}

/* With _GLK, firmware talks to the controller too, from SMM. */
static bool lock_ec(u32 *handle)
{
    return !ec_needs_global_lock ||
           acpi_succeeded("taking the global lock for the embedded controller",
                          acpi_acquire_global_lock(GLOBAL_LOCK_TIMEOUT_MS, handle));
}

static void unlock_ec(u32 handle)
{
    if (ec_needs_global_lock)
        acpi_release_global_lock(handle);
}

static acpi_status access_ec(u32 function, acpi_physical_address address, u32 bits, u64 *value,
                             void *handler_context, void *region_context)
{
    static bool reported;
    uint8_t *bytes = (uint8_t *)value;
    bool answered = true;
    u32 lock = 0;

    (void)handler_context;
    (void)region_context;
    if (!fits_space(address, bits))
        return AE_BAD_PARAMETER;
    if (!lock_ec(&lock))
        return AE_TIME;
    for (unsigned i = 0; answered && i < bits / 8; i++)
        answered = (function & ACPI_IO_MASK) == ACPI_READ ? ec_read(&ec, address + i, &bytes[i])
                                                          : ec_write(&ec, address + i, bytes[i]);
    unlock_ec(lock);
    if (!answered && !reported)
        FINDING(FINDING_DEVICES, "ec",
                "the embedded controller at port %#x does not answer; disable=ec would hide it",
                ec.command_port);
    reported |= !answered;
    return answered ? AE_OK : AE_TIME;
}

void acpi_drain_ec(void)
{
    u32 lock = 0;

    if (!ec.command_port || !lock_ec(&lock))
        return;
    if (ec_drain_events(&ec) == EC_EVENTS_MAX)
        FINDING(FINDING_DEVICES, "ec-events", "the embedded controller still has events after %d",
                EC_EVENTS_MAX);
    unlock_ec(lock);
}

/* Once the namespace exists, this also runs the _REG methods below `scope`. */
static void install(acpi_handle scope, acpi_adr_space_type space, acpi_adr_space_handler handler)
{
    acpi_succeeded("adding a region handler",
                   acpi_install_address_space_handler(scope, space, handler, NULL, NULL));
}

static bool is_port(const struct acpi_generic_address *address)
{
    return address->space_id == ACPI_ADR_SPACE_SYSTEM_IO && address->address &&
           address->address <= UINT16_MAX;
}

void acpi_regions_init_early(void)
{
    const struct acpi_table_ecdt *ecdt = acpi_find_whole_table(ACPI_SIG_ECDT, 0, sizeof(*ecdt));

    install(ACPI_ROOT_OBJECT, ACPI_ADR_SPACE_CMOS, access_cmos);
    if (!feature_on(FEATURE_EC) || !ecdt || !is_port(&ecdt->control) || !is_port(&ecdt->data))
        return;
    ec = (struct ec){.command_port = ecdt->control.address, .data_port = ecdt->data.address};
    log_note("ecdt: command port %#x, data port %#x", ec.command_port, ec.data_port);
    install(ACPI_ROOT_OBJECT, ACPI_ADR_SPACE_EC, access_ec);
}

/* _CRS lists the data port first. */
static acpi_status take_port(struct acpi_resource *resource, void *context)
{
    struct ec *found = context;
    uint16_t *port = found->data_port ? &found->command_port : &found->data_port;

    if (resource->type == ACPI_RESOURCE_TYPE_IO)
        *port = resource->data.io.minimum;
    else if (resource->type == ACPI_RESOURCE_TYPE_FIXED_IO)
        *port = resource->data.fixed_io.address;
    return found->command_port ? AE_CTRL_TERMINATE : AE_OK;
}

/* Where the two disagree the namespace wins: some ECDTs have the ports the wrong way round. */
static acpi_handle find_ec_device(void)
{
    acpi_handle device = aml_find_device(EC_DEVICE_ID);
    struct ec found = {0};
    uint64_t needs_lock = 0;

    if (!device)
        return NULL;
    acpi_walk_resources(device, METHOD_NAME__CRS, take_port, &found);
    if (found.command_port)
        ec = found;
    else
        FINDING(FINDING_ACPI, "ec-ports", "the embedded controller's _CRS does not give two ports");
    aml_call(device, "_GLK", NULL, 0, &needs_lock);
    ec_needs_global_lock = needs_lock;
    return device;
}

static void connect_ec(void)
{
    acpi_handle device = find_ec_device();

    if (!ec.command_port) {
        log_note("ec: none");
        return;
    }
    log_note("ec: %s, command port %#x, data port %#x",
             device ? aml_path(device, (char[AML_PATH_MAX]){0}) : "only in the ECDT",
             ec.command_port, ec.data_port);
    acpi_remove_address_space_handler(ACPI_ROOT_OBJECT, ACPI_ADR_SPACE_EC, access_ec);
    /* The device's own _REG must run even if its regions are declared somewhere else. */
    if (device)
        install(device, ACPI_ADR_SPACE_EC, access_ec);
    install(ACPI_ROOT_OBJECT, ACPI_ADR_SPACE_EC, access_ec);
}

void acpi_regions_init(void)
{
    acpi_remove_address_space_handler(ACPI_ROOT_OBJECT, ACPI_ADR_SPACE_CMOS, access_cmos);
    install(ACPI_ROOT_OBJECT, ACPI_ADR_SPACE_CMOS, access_cmos);
    if (feature_on(FEATURE_EC))
        connect_ec();
}
