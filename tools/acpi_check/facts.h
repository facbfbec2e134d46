/* The report: one "name: value" a line, on standard output. */
#pragma once

#include "kernel/lib/base.h"

void fact(const char *name, const char *format, ...) PRINTF_LIKE(2);

/* Before the AML is loaded, and after. */
void facts_of_tables(void);
void facts_of_namespace(void);
