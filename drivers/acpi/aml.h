/* Finding devices in the namespace, and calling their methods. */
#pragma once

#include "drivers/acpi/tables.h"

enum { AML_PATH_MAX = 128 };

/* The first device with this _HID or _CID whose _STA says that it is there, or NULL. */
acpi_handle aml_find_device(const char *id);

/* Its full name, as in \_SB.PCI0.LPCB.EC. */
const char *aml_path(acpi_handle object, char path[AML_PATH_MAX]);

/*
 * Calls a method with up to three integers. `scope` may be NULL for a full name, and `result`
 * too. AE_NOT_FOUND means that there is no such method; any other failure is logged as a finding.
 */
acpi_status aml_call(acpi_handle scope, const char *method, const uint64_t *arguments,
                     unsigned count, uint64_t *result);
#define AML_ARGUMENTS(...) (uint64_t[]){__VA_ARGS__}, ARRAY_SIZE(((uint64_t[]){__VA_ARGS__}))

/*
 * ACPICA hides any failure of _WAK, and takes a missing name inside _PTS for the absence of _PTS.
 * This returns the first error of any method since the previous call, or AE_OK.
 */
acpi_status aml_take_error(void);
void aml_watch_errors(void);

/* Logs a finding if `status` is a failure. */
bool acpi_succeeded(const char *what, acpi_status status);
