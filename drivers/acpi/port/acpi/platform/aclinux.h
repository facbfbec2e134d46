/*
 * ACPICA's host configuration for ptwake. The copy of ACPICA in Linux's source looks for a header
 * of this name, and this folder comes first on the include path.
 */
#pragma once

#include "kernel/cpu/x86.h"
#include "kernel/lib/string.h"

#define ACPI_MACHINE_WIDTH 64
#define COMPILER_DEPENDENT_INT64 long
#define COMPILER_DEPENDENT_UINT64 unsigned long
#define ACPI_USE_LOCAL_CACHE
#define ACPI_USE_SYSTEM_CLIBRARY
#define ACPI_USE_NATIVE_DIVIDE
#define ACPI_USE_NATIVE_MATH64
#define ACPI_USE_DO_WHILE_0
#define ACPI_PCI_CONFIGURED
#define __init
#define __iomem

/* ACPICA's defaults flush nothing, and pretend to own the lock that firmware shares. */
#define ACPI_FLUSH_CPU_CACHE() flush_caches()
#define ACPI_ACQUIRE_GLOBAL_LOCK(facs, acquired) ((acquired) = acpi_try_global_lock(facs))
#define ACPI_RELEASE_GLOBAL_LOCK(facs, pending) ((pending) = acpi_drop_global_lock(facs))

struct acpi_table_facs;
bool acpi_try_global_lock(struct acpi_table_facs *facs);
bool acpi_drop_global_lock(struct acpi_table_facs *facs);
