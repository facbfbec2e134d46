/*
 * How options are written: name=value, apart by white space or lines, in any letter case. Spaces
 * may surround = and commas, double quotes are ignored, and # starts a comment. A later setting
 * replaces an earlier one. Only a label keeps its case, and whatever stands in its double quotes.
 */
#pragma once

#include "kernel/options/options.h"

/* These stop at the first mistake, and explain it in `error`. */
bool options_parse_words(struct options *into, struct slice words, struct text *error);
bool options_parse_file(struct options *into, struct slice file, struct text *error);
