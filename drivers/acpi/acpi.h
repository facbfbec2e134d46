/* The AML interpreter, and the sleep, power-off and reset that it offers the kernel. */
#pragma once

/* Needs the tables and the clock. If AML cannot be run it says why, and the machine has no S3. */
void acpi_init(void);
