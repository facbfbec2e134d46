/*
 * The boot options. This table is their only definition: options.h makes a field of `options`
 * from each row, and options.c a parser and a line of help.
 *
 *   NUMBER(name, default, least, most, help)    a uint64_t
 *   CHOICE(name, default, "a|b", help)          the index of the word, an unsigned
 *   SET(name, default, "a|b", help)             BIT(index) for each word listed, a uint64_t
 *   STRING(name, default, check, help)          a string; `check` may be NULL
 */

/* clang-format off */
#include "kernel/options/table/suspend.h"
#include "kernel/options/table/output.h"
#include "kernel/options/table/cpu.h"
#include "kernel/options/table/firmware.h"
#include "kernel/options/table/pt.h"
#include "kernel/options/table/futex.h"
