/* The kinds of core in a hybrid CPU. */
#pragma once

/* By CPUID leaf 1AH, which most CPUs with one type of core lack. */
enum core_type { CORE_ANY, CORE_P, CORE_E, CORE_TYPES };

/* Of the calling CPU. */
enum core_type core_type(void);

/* "any", "P" or "E". */
const char *core_type_word(enum core_type type);
