/* Appending the record's log to its marked file on the stick, now and then and at the end. */
#pragma once

#include "kernel/record/marked.h"

/* Needs a record. If the stick cannot be used, it logs why. */
void log_file_init(const struct stick_info *stick);
