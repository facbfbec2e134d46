/* The lines at the top of the log that say what was tested, on what, and how. */
#pragma once

#include "kernel/boot_info.h"

/* Settles, for the whole run, whether this is silicon or emulation. Call it first. */
void identify_platform(const struct boot_info *boot);

/* Also picks the seed, if the options left that open. */
void log_run_header(void);
void log_machine_header(const struct boot_info *boot);
/* What is known only once the clock and all CPUs have started. */
void log_started_header(void);

/* Names the build: the checksum of the code that its traces are decoded against. */
uint32_t build_id(void);

/* Said again at the end, lest a capture with a gap join the start of one run to another's end. */
void log_run_identity(void);

/* "silicon" or "emulation". Only the wording of reports may depend on it. */
const char *platform_kind(void);
