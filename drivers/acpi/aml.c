#include "drivers/acpi/aml.h"

#include "kernel/log/finding.h"

enum { ARGUMENTS_MAX = 3 };

static acpi_status take_first(acpi_handle device, u32 depth, void *context, void **found)
{
    (void)depth;
    (void)context;
    *found = device;
    return AE_CTRL_TERMINATE;
}

acpi_handle aml_find_device(const char *id)
{
    acpi_handle found = NULL;

    acpi_get_devices(id, take_first, NULL, &found);
    return found;
}

const char *aml_path(acpi_handle object, char path[AML_PATH_MAX])
{
    struct acpi_buffer buffer = {AML_PATH_MAX, path};

    return ACPI_SUCCESS(acpi_get_name(object, ACPI_FULL_PATHNAME_NO_TRAILING, &buffer)) ? path
                                                                                        : "?";
}

acpi_status aml_call(acpi_handle scope, const char *method, const uint64_t *arguments,
                     unsigned count, uint64_t *result)
{
    union acpi_object objects[ARGUMENTS_MAX], returned = {0};
    struct acpi_object_list list = {MIN(count, (unsigned)ARGUMENTS_MAX), objects};
    struct acpi_buffer buffer = {sizeof(returned), &returned};
    acpi_handle handle;

    /* Asked first, since a method that names a missing object fails with AE_NOT_FOUND too. */
    if (ACPI_FAILURE(acpi_get_handle(scope, (char *)method, &handle)))
        return AE_NOT_FOUND;
    for (unsigned i = 0; i < list.count; i++)
        objects[i] = (union acpi_object){.integer = {ACPI_TYPE_INTEGER, arguments[i]}};

    acpi_status status = acpi_evaluate_object(handle, NULL, &list, result ? &buffer : NULL);

    if (ACPI_SUCCESS(status) && result && returned.type != ACPI_TYPE_INTEGER)
        status = AE_TYPE;
    if (!acpi_succeeded(aml_path(handle, (char[AML_PATH_MAX]){0}), status))
        return status == AE_NOT_FOUND ? AE_ERROR : status;
    if (result)
        *result = returned.integer.value;
    return AE_OK;
}

static acpi_status first_error;

static acpi_status note_error(acpi_status status, acpi_name method, u16 opcode, u32 offset,
                              void *context)
{
    (void)method;
    (void)opcode;
    (void)offset;
    (void)context;
    if (ACPI_SUCCESS(first_error))
        first_error = status;
    return status;
}

void aml_watch_errors(void)
{
    /* Linux's copy of ACPICA calls this hook, but leaves out the function that sets it. */
    extern acpi_exception_handler acpi_gbl_exception_handler;

    acpi_gbl_exception_handler = note_error;
}

acpi_status aml_take_error(void)
{
    acpi_status error = first_error;

    first_error = AE_OK;
    return error;
}

bool acpi_succeeded(const char *what, acpi_status status)
{
    if (ACPI_FAILURE(status))
        FINDING(FINDING_ACPI, what, "ACPI: %s failed with %s", what, acpi_format_exception(status));
    return ACPI_SUCCESS(status);
}
