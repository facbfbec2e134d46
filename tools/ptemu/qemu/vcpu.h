/* Pairs each of QEMU's CPUs with the model's, and gives the model its view of them. */
#pragma once

#include "tools/ptemu/model/idle.h"
#include "tools/ptemu/qemu/api.h"

struct vcpu_mwait {
    bool armed, waiting;
    uint64_t address; /* linear, of the line that MONITOR named */
    uint8_t line[PTEMU_MONITOR_BYTES];
    uint64_t ip, next_ip; /* of the MWAIT, and after it */
};

struct vcpu {
    _Alignas(64) struct qemu_env *env; /* no cache line is shared with another CPU */
    uint64_t *regs;                    /* from RAX on */
    struct qemu_cpu *cpu;              /* NULL until it is plugged in */
    unsigned idle_blocks;              /* reported while the model was not watching */
    struct ptemu_cpu pt;
    struct vcpu_mwait mwait;
};

enum { VCPUS_MAX = 4096 }; /* as many as QEMU 11 allows */

/* By QEMU's CPU index. */
extern struct vcpu vcpus[VCPUS_MAX];
extern unsigned vcpu_count;

/*
 * The CPU that this thread is running. The index that callbacks are given will not do: where CPUs
 * take turns, QEMU 10.0 passes that of whichever one translated the block.
 */
extern _Thread_local struct vcpu *running __attribute__((tls_model("initial-exec")));

extern const struct ptemu_host vcpu_host;

/* The first CPU to be attached must be in its reset state, which shows where its registers are. */
void vcpu_attach(struct vcpu *vcpu, struct qemu_cpu *cpu);

/* Sets `running`. */
void vcpu_enter(const struct qemu_cpu *cpu);

/* 16, 32 or 64. */
unsigned vcpu_code_bits(const struct vcpu *vcpu);

/* Reads at a linear address as the guest would, and does not return if that faults. */
void vcpu_load(const struct vcpu *vcpu, uint64_t address, void *bytes, size_t size, bool is_code);

/* What QEMU itself answers. */
struct ptemu_cpuid vcpu_cpuid(const struct vcpu *vcpu, uint32_t leaf, uint32_t subleaf);
