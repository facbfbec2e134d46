/*
 * A QEMU plugin that gives the machine some habits of real PCs. These arguments are NAME=on:
 *
 *   ec, mute-ec   an embedded controller at ports 0x62 and 0x66, or one that never answers
 *   reduced       the FADT says hardware-reduced
 *   fix-rtc       the FADT says that the RTC has no status bit in PM1
 *   bare-msrs     every optional MSR raises #GP
 *   bad-bank      a machine-check bank holds one error at boot, and another after the first wake
 *   press         the power button is pressed at the end of each wake from the second on
 *   stuck-uefi    a call into UEFI's runtime services never returns
 *
 * These take numbers in hexadecimal, and act when firmware jumps to the waking vector:
 *
 *   msr=NUMBER:CPUS:BEFORE:AFTER   on the CPUs in that mask, the MSR's value at boot and at a wake
 *   gone=NUMBER                    that MSR raises #GP
 *   features=BITS                  these bits of ECX flip in CPUID leaf 1
 *   clear=TYPE:OFFSET:BITS         in that QEMU device's PCI configuration, from the second wake
 *   date=YY-MM-DD                  the first wake sets the RTC to the start of that day
 *   scribble=ADDRESS               eight bytes of RAM change
 *
 * With caches=FILE it writes there, at each sleep, what each CPU stored round its last WBINVD.
 * Firmware and GRUB would not bear all this, so it applies only to code in the upper half.
 */
#pragma once

#include "tools/ptemu/qemu/api.h"

#define HOST_PC ((uintptr_t)__builtin_return_address(0))

enum { CPUS_MAX = 4, VECTOR_GP = 13 };
enum { WBINVD = 0x09, WRMSR = 0x30, RDMSR = 0x32, CPUID = 0xa2 }; /* each after the byte 0x0f */

extern unsigned sleeps;
extern struct qemu_env *cpu_envs[CPUS_MAX];

/* In place of the two-byte instruction whose callback calls them. They do not return. */
void skip_instruction(unsigned cpu);
void finish_rdmsr(unsigned cpu, uint64_t value, uintptr_t host_pc);

/* Once the machine is built. */
void ec_attach(bool mute);
void port_attach(uintptr_t port, uint64_t (*read)(void *port, uint64_t offset, unsigned size),
                 void (*write)(void *port, uint64_t offset, uint64_t value, unsigned size));

/* At the first reset, then for each RDMSR or WRMSR that is translated. */
void msrs_find_cpus(void);
void msrs_make_bare(struct qemu_insn *insn);
void msrs_spoil_bank(struct qemu_insn *insn, bool writes);

bool registers_take_argument(const char *argument);
void registers_watch(struct qemu_insn *insn, uint8_t opcode);
void registers_at_waking_vector(void);

void caches_watch(struct qemu_insn *insn, bool is_wbinvd);
void caches_report(const char *path);
