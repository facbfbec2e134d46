/* Executes, in QEMU's place, the instructions whose results the model decides. */
#pragma once

#include "tools/ptemu/qemu/vcpu.h"

/* Puts a callback on an instruction, if it is one of those. */
void intercept_insn(struct qemu_insn *insn);
