/*
 * A QEMU plugin that gives the machine some habits of real PCs. Each argument is NAME=on:
 *
 *   ec, mute-ec   an embedded controller at ports 0x62 and 0x66, or one that never answers
 *   reduced       the FADT says hardware-reduced
 *   fix-rtc       the FADT says that the RTC has no status bit in PM1
 *   bare-msrs     every optional MSR raises #GP
 *   sloppy-msrs   firmware forgets a lock at wake, and a machine-check bank holds errors
 *
 * With caches=FILE it writes there, at each sleep, what each CPU stored round its last WBINVD.
 * Firmware and GRUB would not bear all this, so it applies only to code in the upper half.
 */
#pragma once

#include "tools/ptemu/qemu/api.h"

enum { CPUS_MAX = 4 };

extern unsigned sleeps;

/* Once the machine is built. */
void ec_attach(bool mute);

/* At the first reset, then for each RDMSR or WRMSR that is translated. */
void msrs_find_cpus(void);
void msrs_make_bare(struct qemu_insn *insn);
void msrs_make_sloppy(struct qemu_insn *insn, bool writes);

void caches_watch(struct qemu_insn *insn, bool is_wbinvd);
void caches_report(const char *path);
