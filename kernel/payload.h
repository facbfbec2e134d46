/* The program that the kernel exists to run. tests/harness provides it. */
#pragma once

#include "kernel/boot_info.h"
#include "kernel/power/shutdown.h"

/*
 * Called as soon as there is a console, so that the log's first lines are the payload's and any
 * later hang leaves a log that is plainly incomplete. `usage_error` is NULL if the options are
 * good. If they are not, or make no sense to the payload, it ends the run.
 */
void payload_begin(const struct boot_info *boot, const char *usage_error);

/* Called once firmware's tables are read, so that a log that ends in a hang names the machine. */
void payload_name_machine(const struct boot_info *boot);

/* Called before any other CPU or the PT driver starts, so that what it registers runs ahead of
 * them. */
void payload_prepare(void);

/* Called with everything started and interrupts on. */
enum exit_status payload_run(void);
