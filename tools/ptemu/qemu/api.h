/*
 * All that the plugin uses of QEMU. Debian ships no header for the plugin interface, and that
 * interface cannot change a guest, so this also declares internals that Debian's binaries export.
 * Everything is looked up when the plugin loads: none of it is linked.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UNUSED __attribute__((unused))
#define EXPORTED __attribute__((visibility("default")))

struct qemu_cpu;  /* CPUState */
struct qemu_tb;   /* a block that is being translated */
struct qemu_insn; /* one of its instructions */

struct qemu_info {
    const char *target;
    int min_version, version;
    bool system_emulation;
    int cpus, max_cpus;
};

struct qemu_notifier {
    void (*notify)(struct qemu_notifier *self, void *data);
    void *links[2];
};

/*
 * How an x86 CPU's register file begins. A release with 32 general registers has RAX to R15 before
 * `regs`. Where QEMU's functions take `env`, it is the address of RAX.
 */
struct qemu_env {
    uint64_t regs[16];
    uint64_t eip, eflags;
    uint64_t cc_operands[3];
    uint32_t cc_op;
    int32_t direction;
    uint32_t hflags, hflags2;
    struct {
        uint32_t selector;
        uint64_t base;
        uint32_t limit, flags;
    } segments[6], tables[4];
    uint64_t cr[5];
};

enum { RAX, RCX, RDX, RBX, RSP };
enum { SEGMENT_ES, SEGMENT_CS, SEGMENT_SS, SEGMENT_DS, SEGMENT_FS, SEGMENT_GS };
enum {
    HFLAG_CPL = 3,
    HFLAG_INTERRUPT_SHADOW = 1 << 3,
    HFLAG_CODE_32 = 1 << 4,
    HFLAG_LONG_MODE = 1 << 14,
    HFLAG_CODE_64 = 1 << 15,
    HFLAG_SMM = 1 << 19,
};

enum qemu_callback_needs { NEEDS_NO_REGISTERS, NEEDS_REGISTERS };
typedef void qemu_callback(unsigned cpu_index, void *data);

struct qemu_api {
    /* The plugin interface. */
    void (*on_translate)(uint64_t id, void (*callback)(uint64_t id, struct qemu_tb *tb));
    void (*on_cpu_init)(uint64_t id, void (*callback)(uint64_t id, unsigned cpu_index));
    void (*on_flush)(uint64_t id, void (*callback)(void), void *unused);
    void (*on_exit)(uint64_t id, void (*callback)(void), void *unused);
    void (*on_block)(struct qemu_tb *tb, qemu_callback *callback, int needs, void *data);
    void (*on_insn)(struct qemu_insn *insn, qemu_callback *callback, int needs, void *data);
    size_t (*insn_count)(const struct qemu_tb *tb);
    struct qemu_insn *(*insn)(const struct qemu_tb *tb, size_t index);
    size_t (*insn_size)(const struct qemu_insn *insn);

    /* The machine. */
    void (*on_reset)(void (*callback)(void *data), void *data);
    void (*on_suspend)(struct qemu_notifier *notifier);
    bool (*is_running)(void);
    const int *icount_mode;
    struct {
        int64_t latest, offset; /* the TSC is the host's plus `offset`, and never below `latest` */
    } * ticks;
    void (*physical_rw)(uint64_t address, void *bytes, size_t size, bool write);
    void (*flush_blocks)(struct qemu_cpu *cpu);
    struct qemu_cpu *(*cpu)(int index);
    void *(*current_apic)(void);
    uint64_t (*apic_base_msr)(void *apic);

    /* One CPU. `host_pc` is a callback's return address, which names the guest instruction. */
    bool (*restore_state)(struct qemu_cpu *cpu, uintptr_t host_pc);
    void (*leave_block)(struct qemu_cpu *cpu);
    void (*raise)(void *env, int vector, int error_code, uintptr_t host_pc);
    void (*cpuid)(void *env, uint32_t leaf, uint32_t subleaf, uint32_t *eax, uint32_t *ebx,
                  uint32_t *ecx, uint32_t *edx);
    void (*rdmsr)(void *env); /* these two only if it has x2APIC */
    void (*wrmsr)(void *env);
    uint64_t (*tsc)(void *env);
    uint32_t (*arithmetic_flags)(void *env, int cc_op); /* later releases ignore cc_op */
    void (*deliver_exception)(struct qemu_cpu *cpu);
    bool (*deliver_interrupt)(struct qemu_cpu *cpu, int requests);
    void (*debug_handler)(struct qemu_cpu *cpu);
};

extern struct qemu_api qemu;

/* Fills in `qemu`. Says so and returns false if it cannot; warns of a release that is untried. */
bool qemu_bind(const struct qemu_info *info);

/* Reads at a linear address as the guest would, and does not return if that faults. */
uint8_t qemu_load_byte(void *env, unsigned cpl, uint64_t address, bool is_code);

/* Copies an instruction's bytes and returns their number, at most `room`. */
size_t qemu_insn_bytes(const struct qemu_insn *insn, uint8_t *bytes, size_t room);

/* Reports what stops the plugin once it has loaded, and ends QEMU. */
__attribute__((noreturn)) void qemu_give_up(const char *message);
