/* Executes CPUID, RDMSR, WRMSR and PTWRITE in QEMU's place, where they concern Intel PT. */
#pragma once

#include "tools/ptemu/qemu/vcpu.h"

/* Puts a callback on an instruction, if it is one of those. */
void intercept_insn(struct qemu_insn *insn);
