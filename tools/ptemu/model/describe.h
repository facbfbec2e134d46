/* The options that describe a CPU register by register, in place of a profile. */
#pragma once

#include "tools/ptemu/model/options.h"

/* Each takes the text after `name=`, and returns false if it is bad. */
bool ptemu_describe_core(struct ptemu_options *options, const char *signature);
bool ptemu_describe_leaf(struct ptemu_options *options, const char *numbers);
bool ptemu_describe_msr(struct ptemu_options *options, const char *numbers);

/* NULL if the emulator can be this core, else what is wrong with it. */
const char *ptemu_describe_problem(const struct ptemu_core *core);
