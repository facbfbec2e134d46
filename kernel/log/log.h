/*
 * The log. Each call writes one whole line. Bytes that are not printable UTF-8 become '?',
 * so that no text from a user or from firmware can forge a line. Not for use from an NMI.
 */
#pragma once

#include "kernel/lib/text.h"

enum { LOG_LINE_MAX = 1024 };

/* A line as it is given: KTAP's version, plan and results. */
void log_line(const char *format, ...) PRINTF_LIKE(1);

/* "# text". */
void log_note(const char *format, ...) PRINTF_LIKE(1);

/* A breadcrumb: if the log ends here, this is what hung. It also feeds the watchdog. */
void log_step(const char *format, ...) PRINTF_LIKE(1);

/* Rows of 16 bytes, labelled from `address` on. */
void log_hex_dump(uint64_t address, const uint8_t *bytes, size_t size);
