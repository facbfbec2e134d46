#include "tools/acpi_check/facts.h"

#include <stdio.h>

#include "drivers/acpi/aml.h"
#include "drivers/acpi/lps0.h"
#include "drivers/acpi/processors.h"
#include "drivers/acpi/regions.h"
#include "drivers/acpi/serial_ports.h"
#include "kernel/log/log.h"

#define FADT acpi_gbl_FADT

void fact(const char *name, const char *format, ...)
{
    struct text value = TEXT(LOG_LINE_MAX);

    text_add_caller_args(&value, format);
    for (char *c = value.data; *c; c++)
        if (!isprint((unsigned char)*c))
            *c = '?';
    printf("%s: %s\n", name, value.data);
}

static const char *yes_or_no(bool yes)
{
    return yes ? "yes" : "no";
}

static const char *space_of(struct acpi_generic_address address)
{
    return address.space_id == ACPI_ADR_SPACE_SYSTEM_IO       ? "I/O"
           : address.space_id == ACPI_ADR_SPACE_SYSTEM_MEMORY ? "MMIO"
                                                              : "another space,";
}

/* ACPICA merges the old field into the new one, unless the machine is hardware-reduced. */
static void register_fact(const char *name, struct acpi_generic_address address, uint32_t old_port)
{
    if (address.address)
        fact(name, "%s %#lx", space_of(address), address.address);
    else if (old_port)
        fact(name, "I/O %#x", old_port);
    else
        fact(name, "none");
}

static void fadt_facts(void)
{
    fact("FADT", "revision %u, by %.6s %.8s", FADT.header.revision, FADT.header.oem_id,
         FADT.header.oem_table_id);
    fact("hardware-reduced", "%s", yes_or_no(acpi_gbl_reduced_hardware));
    fact("low-power S0", "%s", yes_or_no(FADT.flags & ACPI_FADT_LOW_POWER_S0));
    register_fact("PM1a control", FADT.xpm1a_control_block, FADT.pm1a_control_block);
    register_fact("PM1b control", FADT.xpm1b_control_block, FADT.pm1b_control_block);
    register_fact("PM1a event", FADT.xpm1a_event_block, FADT.pm1a_event_block);
    register_fact("PM timer", FADT.xpm_timer_block, FADT.pm_timer_block);
    if (acpi_gbl_reduced_hardware) {
        register_fact("sleep control", FADT.sleep_control, 0);
        register_fact("sleep status", FADT.sleep_status, 0);
    }
}

struct census {
    unsigned enabled, entries;
    uint32_t highest_id;
};

static void count_cpu(uint32_t apic_id, void *context)
{
    struct census *census = context;

    census->enabled++;
    census->highest_id = MAX(census->highest_id, apic_id);
}

static void count_entry(const struct acpi_subtable_header *entry, void *census)
{
    (void)entry;
    ((struct census *)census)->entries++;
}

static void cpu_fact(void)
{
    struct census census = {0};

    acpi_for_each_processor(count_cpu, &census);
    acpi_for_each_madt_entry(ACPI_MADT_TYPE_LOCAL_APIC, count_entry, &census);
    acpi_for_each_madt_entry(ACPI_MADT_TYPE_LOCAL_X2APIC, count_entry, &census);
    if (acpi_find_table(ACPI_SIG_MADT))
        fact("CPUs", "%u enabled of %u MADT entries, highest APIC ID 0x%x", census.enabled,
             census.entries, census.highest_id);
    else
        fact("CPUs", "unknown, since there is no MADT (APIC table)");
}

static bool has_serial_port;

static void serial_port_fact(struct acpi_serial_port port)
{
    const char *table = port.from_spcr ? "SPCR" : "DBG2";

    has_serial_port = true;
    if (port.registers->address)
        fact("console", "%s, %s %#lx, subtype 0x%x", table, space_of(*port.registers),
             port.registers->address, port.type);
    else
        fact("console", "%s, address 0 (switched off)", table);
}

void facts_of_tables(void)
{
    const struct acpi_table_ecdt *ecdt = acpi_find_whole_table(ACPI_SIG_ECDT, 0, sizeof(*ecdt));

    fadt_facts();
    cpu_fact();
    acpi_for_each_serial_port(serial_port_fact);
    if (!has_serial_port)
        fact("console", "none");
    if (ecdt)
        fact("ECDT", "command 0x%lx, data 0x%lx", ecdt->control.address, ecdt->data.address);
    else
        fact("ECDT", "none");
}

static bool is_controller(acpi_handle device)
{
    struct acpi_device_info *info;

    if (ACPI_FAILURE(acpi_get_object_info(device, &info)))
        return false;

    bool matches = info->valid & ACPI_VALID_HID && !strcmp(info->hardware_id.string, EC_DEVICE_ID);

    for (u32 i = 0; info->valid & ACPI_VALID_CID && i < info->compatible_id_list.count; i++)
        matches |= !strcmp(info->compatible_id_list.ids[i].string, EC_DEVICE_ID);
    acpi_os_free(info);
    return matches;
}

/* Absent ones too, since _STA may depend on memory that a dump does not hold. */
static acpi_status controller_fact(acpi_handle device, u32 depth, void *found, void **unused)
{
    struct text state = TEXT(64);
    uint64_t status;

    (void)depth;
    (void)unused;
    if (!is_controller(device))
        return AE_OK;

    acpi_status result = aml_call(device, METHOD_NAME__STA, NULL, 0, &status);

    if (ACPI_SUCCESS(result))
        text_add(&state, "_STA 0x%lx%s", status,
                 status & ACPI_STA_DEVICE_PRESENT ? "" : " (absent)");
    else
        text_add(&state, result == AE_NOT_FOUND ? "no _STA" : "_STA fails");
    fact("EC", "%s, %s", aml_path(device, (char[AML_PATH_MAX]){0}), state.data);
    *(bool *)found = true;
    return AE_OK;
}

static void sleep_state_fact(const char *name, uint8_t state)
{
    uint8_t type_a, type_b;

    if (ACPI_SUCCESS(acpi_get_sleep_type_data(state, &type_a, &type_b)))
        fact(name, "yes, sleep type %u, %u", type_a, type_b);
    else
        fact(name, "no");
}

static void low_power_idle_facts(void)
{
    const struct acpi_lpit_native *entry;
    uint8_t functions;
    acpi_handle device = lps0_find(&functions);

    if (device)
        fact("LPS0", "%s, _DSM functions %#x", aml_path(device, (char[AML_PATH_MAX]){0}),
             functions);
    else
        fact("LPS0", "none, or absent by its _STA");
    for (unsigned index = 0; (entry = lpit_entry(index)); index++)
        fact("LPIT", "hint %#lx, counter at %s %#lx", entry->entry_trigger.address,
             entry->residency_counter.space_id == ACPI_ADR_SPACE_FIXED_HARDWARE
                 ? "MSR"
                 : space_of(entry->residency_counter),
             entry->residency_counter.address);
    if (!lpit_entry(0))
        fact("LPIT", "none");
    aml_take_error();
    if (lps0_enter()) {
        lps0_exit();

        acpi_status status = aml_take_error();

        fact("LPS0 entry and exit", "%s%s", status ? "stop with " : "run",
             status ? acpi_format_exception(status) : "");
    }
}

void facts_of_namespace(void)
{
    bool found = false;

    acpi_walk_namespace(ACPI_TYPE_DEVICE, ACPI_ROOT_OBJECT, ACPI_UINT32_MAX, controller_fact, NULL,
                        &found, NULL);
    if (!found)
        fact("EC", "none");
    if (acpi_ec().command_port)
        fact("EC ports", "command %#x, data %#x", acpi_ec().command_port, acpi_ec().data_port);
    sleep_state_fact("S3", ACPI_STATE_S3);
    sleep_state_fact("S4", ACPI_STATE_S4);
    fact("RTC wakes from S4", "%s", yes_or_no(FADT.flags & ACPI_FADT_S4_RTC_WAKE));
    sleep_state_fact("S5", ACPI_STATE_S5);
    low_power_idle_facts();
}
