/* ACPI's static tables. Nothing here runs AML. */
#pragma once

#include <acpi/acpi.h>

#include "kernel/lib/base.h"

/*
 * `rsdp` must stay where it is. It tells the clock and PCI drivers where their registers are.
 * Without usable tables it says so, and none is ever found.
 */
void acpi_tables_init(const void *rsdp);
bool acpi_tables_usable(void);

/* The first table with this signature, or NULL. */
const void *acpi_find_table(const char *signature);

/* The table with this signature and index, from 0. One shorter than `size` is only a finding. */
const void *acpi_find_whole_table(const char *signature, unsigned index, size_t size);

void acpi_for_each_madt_entry(enum acpi_madt_type type,
                              void (*visit)(const struct acpi_subtable_header *, void *context),
                              void *context);
