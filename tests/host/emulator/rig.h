/* A host for the model in unit tests: one CPU, 16 MiB of RAM and a clock that the test moves. */
#ifndef TESTS_EMULATOR_RIG_H
#define TESTS_EMULATOR_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tools/ptemu/model/cpu.h"

/* From the SDM, not from the model's header. */
enum { BASE = 0x560, MASK = 0x561, CTL = 0x570, STATUS = 0x571, CR3_MATCH = 0x572, ADDR = 0x580 };
enum { TRACE = 1, CYC = 2, OS = 4, USER = 8, TOPA = 0x100, MTC = 0x200, TSC = 0x400 };
enum { BRANCHES = 0x2000, KERNEL = TRACE | OS | BRANCHES };
enum { TRIGGER = 4, ERROR = 0x10, STOPPED = 0x20 };
enum { END = 1, INT = 4, STOP = 0x10, SIZE_8K = 0x40 };

enum { RIG_RAM = 16 << 20, RIG_ADDRESS_BITS = 40, PAGE = 4096 };
enum { RIG_CODE = 0x100000, RIG_TABLE = 0x200000, RIG_BUFFER = 0x400000 };

struct rig {
    struct ptemu_machine machine;
    struct ptemu_cpu cpu;
    struct ptemu_place place;
    uint64_t tsc;
    unsigned pmis;
    uint64_t mask_at_pmi;   /* the index and the offset at the last one */
    uint64_t bytes_written; /* RAM or not */
    uint8_t *ram;
};

extern struct rig rig;

/* Powers on afresh, in 64-bit ring 0 at RIG_CODE. `options` are the plugin's, between spaces. */
void rig_start(const char *options);

/* The rig_try_ forms return false for #GP, which fails the test in the others. */
bool rig_try_write(uint32_t msr, uint64_t value);
bool rig_try_read(uint32_t msr);
void rig_write(uint32_t msr, uint64_t value);
uint64_t rig_read(uint32_t msr);

/* Points the output MSRs at a single range, or at a table of these entries at RIG_TABLE. */
void rig_use_range(uint64_t base, uint64_t size);
void rig_use_table(const uint64_t *entries, size_t count);
#define RIG_USE_TABLE(...) \
    rig_use_table((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* Goes to `ip` and begins a block there that ends in `exit`. */
void rig_block(uint64_t ip, enum ptemu_exit exit);

/* Makes indirect jumps, each of which takes 3 bytes of trace. */
void rig_jump(unsigned times);

/* The log so far, and the packets of the single range at RIG_BUFFER, each line ended by `|`. */
const char *rig_log(void);
const char *rig_packets(void);

bool rig_is_blank(uint64_t address, size_t size);

#endif
