/* The lines at the top of the log that say what was tested, on what, and how. */
#pragma once

#include "kernel/boot_info.h"

/* Also picks the seed, if the options left that open. */
void log_run_header(void);
void log_machine_header(const struct boot_info *boot);

/* Said again at the end, lest a capture with a gap join the start of one run to another's end. */
void log_run_identity(void);

/* "silicon" or "emulation". Only the wording of reports may depend on it. */
const char *platform_kind(void);
