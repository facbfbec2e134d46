/* A host for the model in unit tests: one CPU, 16 MiB of RAM and a clock that the test moves. */
#pragma once

#include "tests/host/unit/unit.h"
#include "tools/ptemu/model/cpu.h"

/* From the SDM, not from the model's header. */
enum { BASE = 0x560, MASK = 0x561, CTL = 0x570, STATUS = 0x571, CR3_MATCH = 0x572, ADDR = 0x580 };
enum { TRACE = 1, CYC = 2, OS = 4, USER = 8, TOPA = 0x100, MTC = 0x200, TSC = 0x400 };
enum { BRANCHES = 0x2000, KERNEL = TRACE | OS | BRANCHES };
enum { TRIGGER = 4, ERROR = 0x10, STOPPED = 0x20 };
enum { END = 1, INT = 4, STOP = 0x10, SIZE_8K = 1 << 6, SIZE_1M = 8 << 6 };

enum { FAKE_RAM = 16 << 20, FAKE_ADDRESS_BITS = 40, PAGE = 4096 };
enum { FAKE_CODE = 0x100000, FAKE_TABLE = 0x200000, FAKE_BUFFER = 0x400000 };

struct fake_host {
    struct ptemu_machine machine;
    struct ptemu_cpu cpu;
    struct ptemu_place place;
    uint64_t tsc;
    unsigned pmis;
    uint64_t mask_at_pmi;   /* the index and the offset at the last one */
    uint64_t bytes_written; /* RAM or not */
    uint8_t *ram;
};

extern struct fake_host fake;

/*
 * Powers on afresh, in 64-bit ring 0 at FAKE_CODE. `options` are the plugin's, between spaces. The
 * default CPU here is icelake, which packs its packets with no PADs.
 */
void fake_start(const char *options);

/* The fake_try_ forms return false for #GP, which fails the test in the others. */
bool fake_try_write(uint32_t msr, uint64_t value);
bool fake_try_read(uint32_t msr);
void fake_write(uint32_t msr, uint64_t value);
uint64_t fake_read(uint32_t msr);

/* Points the output MSRs at a single range, or at a table of these entries at FAKE_TABLE. */
void fake_use_range(uint64_t base, uint64_t size);
void fake_use_table(const uint64_t *entries, size_t count);
#define FAKE_USE_TABLE(...) \
    fake_use_table((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* Goes to `ip` and begins a block there that ends in `exit`. */
void fake_block(uint64_t ip, enum ptemu_exit exit);

/* Makes indirect jumps, each of which takes 3 bytes of trace. */
void fake_jump(unsigned times);

/* The log so far, and the packets of the single range at FAKE_BUFFER, each line ended by `|`. */
const char *fake_log(void);
const char *fake_packets(void);

bool fake_is_blank(uint64_t address, size_t size);
