/*
 * Reports what the sleep and wake methods touch, and where AML fails or polls in vain. The linker
 * sends ACPICA's own calls to three of its functions through here (--wrap in mk/acpi_check.mk).
 */
#include "drivers/acpi/tables.h"
#include "kernel/lib/text.h"
#include "tools/acpi_check/facts.h"

#include "accommon.h"
#include "acdispat.h"
#include "acevents.h"
#include "acnamesp.h"

typeof(acpi_evaluate_object) __real_acpi_evaluate_object, __wrap_acpi_evaluate_object;
typeof(acpi_ds_method_error) __real_acpi_ds_method_error, __wrap_acpi_ds_method_error;
typeof(acpi_ev_address_space_dispatch) __real_acpi_ev_address_space_dispatch,
    __wrap_acpi_ev_address_space_dispatch;

static bool touched[UINT8_MAX + 1];
static struct {
    bool valid;
    uint8_t space;
    uint64_t address;
} last_read;

static const char *space_name(uint8_t space)
{
    static const char *const names[] = {"memory", "I/O", "PCI", "EC", "SMBus", "CMOS"};

    return space < ARRAY_SIZE(names) ? names[space] : acpi_ut_get_region_name(space);
}

acpi_status __wrap_acpi_ev_address_space_dispatch(union acpi_operand_object *region,
                                                  union acpi_operand_object *field, u32 function,
                                                  u32 offset, u32 bits, u64 *value)
{
    touched[region->region.space_id] = true;
    if ((function & ACPI_IO_MASK) == ACPI_READ)
        last_read =
            (typeof(last_read)){true, region->region.space_id, region->region.address + offset};
    return __real_acpi_ev_address_space_dispatch(region, field, function, offset, bits, value);
}

acpi_status __wrap_acpi_ds_method_error(acpi_status status, struct acpi_walk_state *walk)
{
    if (status == AE_AML_LOOP_TIMEOUT) {
        char *path = acpi_ns_get_normalized_pathname(walk->method_node, TRUE); /* takes no lock */
        struct text what = TEXT(64);

        if (last_read.valid)
            text_add(&what, "; its last read was of %s at 0x%lx", space_name(last_read.space),
                     last_read.address);
        fact("polls in vain", "%s%s", path ? path : "?", what.data);
        acpi_os_free(path);
    }
    return __real_acpi_ds_method_error(status, walk);
}

static void method_fact(const char *name, acpi_status status)
{
    struct text spaces = TEXT(256);

    for (size_t space = 0; space < ARRAY_SIZE(touched); space++)
        if (touched[space])
            text_add(&spaces, "%s%s", spaces.length ? ", " : "", space_name(space));
    fact(name, "touches %s; %s%s", spaces.length ? spaces.data : "nothing",
         ACPI_SUCCESS(status) ? "completes" : "stops with ",
         ACPI_SUCCESS(status) ? "" : acpi_format_exception(status));
}

acpi_status __wrap_acpi_evaluate_object(acpi_handle scope, acpi_string path,
                                        struct acpi_object_list *arguments,
                                        struct acpi_buffer *result)
{
    struct text call = TEXT(32);
    const char *name = NULL;
    acpi_handle method;

    if (path && (!strcmp(path, METHOD_PATHNAME__PTS) || !strcmp(path, METHOD_PATHNAME__WAK))) {
        text_add(&call, "%s(%lu)", path + 1, arguments->pointer[0].integer.value);
        name = call.data;
        memset(touched, 0, sizeof(touched));
    }
    last_read.valid = false;

    acpi_status status = __real_acpi_evaluate_object(scope, path, arguments, result);

    if (name && ACPI_FAILURE(acpi_get_handle(NULL, path, &method)))
        fact(name, "none");
    else if (name)
        method_fact(name, status);
    return status;
}
