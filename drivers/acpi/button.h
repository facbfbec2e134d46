/* The power button, as a fixed event or as a device in the namespace. */
#pragma once

#include "kernel/lib/base.h"

/* Before GPEs are enabled. */
void acpi_button_init(void);

/* Whether it has been pressed since then. It may run AML. */
bool acpi_button_pressed(void);

/* Off from the entry into a sleep until after _WAK, so that the press that wakes does not count. */
void acpi_button_listen(bool on);
