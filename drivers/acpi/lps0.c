#include "drivers/acpi/lps0.h"

#include "drivers/acpi/aml.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"

enum { DSM_REVISION = 1 };
enum { DSM_QUERY = 0, DSM_SCREEN_OFF = 3, DSM_SCREEN_ON = 4, DSM_ENTRY = 5, DSM_EXIT = 6 };

static acpi_handle entered;
static uint8_t offered;

/* Returns the first byte of the answer, which only the query has. */
static uint8_t call_dsm(acpi_handle device, unsigned function)
{
    /* c4eb40a0-6cd2-11e2-bcfd-0800200c9a66, in the byte order of ToUUID. */
    static uint8_t uuid[] = {0xa0, 0x40, 0xeb, 0xc4, 0xd2, 0x6c, 0xe2, 0x11,
                             0xbc, 0xfd, 0x08, 0x00, 0x20, 0x0c, 0x9a, 0x66};
    union acpi_object arguments[] = {
        {.buffer = {ACPI_TYPE_BUFFER, sizeof(uuid), uuid}},
        {.integer = {ACPI_TYPE_INTEGER, DSM_REVISION}},
        {.integer = {ACPI_TYPE_INTEGER, function}},
        {.package = {ACPI_TYPE_PACKAGE, 0, NULL}},
    };
    struct acpi_object_list list = {ARRAY_SIZE(arguments), arguments};
    struct acpi_buffer answer = {ACPI_ALLOCATE_BUFFER, NULL};
    uint8_t first = 0;

    acpi_succeeded("the LPS0 _DSM", acpi_evaluate_object(device, "_DSM", &list, &answer));

    const union acpi_object *object = answer.pointer;

    if (object && object->type == ACPI_TYPE_BUFFER && object->buffer.length)
        first = object->buffer.pointer[0];
    if (object)
        acpi_os_free(answer.pointer);
    return first;
}

acpi_handle lps0_find(uint8_t *functions)
{
    acpi_handle device = aml_find_device("PNP0D80") ?: aml_find_device("INT33A1"), method;

    *functions = 0;
    if (device && ACPI_SUCCESS(acpi_get_handle(device, "_DSM", &method)))
        *functions = call_dsm(device, DSM_QUERY);
    return device;
}

static void call_if_offered(unsigned function)
{
    if (offered & BIT(function))
        call_dsm(entered, function);
}

bool lps0_enter(void)
{
    if (!feature_on(FEATURE_LPS0))
        return false;
    log_step("telling firmware of low-power idle; disable=lps0 would leave that out");
    entered = lps0_find(&offered);
    call_if_offered(DSM_SCREEN_OFF);
    call_if_offered(DSM_ENTRY);
    return offered & (BIT(DSM_SCREEN_OFF) | BIT(DSM_ENTRY));
}

void lps0_exit(void)
{
    call_if_offered(DSM_EXIT);
    call_if_offered(DSM_SCREEN_ON);
    offered = 0;
}

const struct acpi_lpit_native *lpit_entry(unsigned index)
{
    const struct acpi_table_header *table = acpi_find_whole_table(ACPI_SIG_LPIT, 0, sizeof(*table));
    const struct acpi_lpit_native *entry;

    for (size_t at = sizeof(*table); table && at + sizeof(*entry) <= table->length;
         at += entry->header.length) {
        entry = (const void *)((const char *)table + at);
        if (entry->header.length < sizeof(entry->header))
            break;
        if (entry->header.type == ACPI_LPIT_TYPE_NATIVE_CSTATE &&
            !(entry->header.flags & ACPI_LPIT_STATE_DISABLED) && index-- == 0)
            return entry;
    }
    return NULL;
}

/* The other entries name an MSR, which is the package's own counter of C10. */
bool lpit_read_slp_s0(uint64_t *count)
{
    const struct acpi_lpit_native *entry;

    for (unsigned index = 0; feature_on(FEATURE_LPS0) && (entry = lpit_entry(index)); index++) {
        struct acpi_generic_address counter = entry->residency_counter;

        if (!(entry->header.flags & ACPI_LPIT_NO_COUNTER) &&
            counter.space_id == ACPI_ADR_SPACE_SYSTEM_MEMORY && counter.address)
            return ACPI_SUCCESS(acpi_read(count, &counter));
    }
    return false;
}
