/*
 * A QEMU plugin that records what the test guest executes, as a witness against the emulator. It
 * shares no code or method with it: it uses the public interface alone, and has a callback on
 * every instruction.
 *
 * With out=PREFIX, the file PREFIXn gets the low 32 bits of the address of each instruction that
 * CPU n begins, from `xchg bx, bx` to `xchg dx, dx`. Firmware, below 1 MiB, is left out, and a
 * string instruction appears once however often it repeats.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

enum { MAX_CPUS = 4, GUEST_START = 0x100000, MARKER_BYTES = 3 };

typedef void callback(unsigned cpu, void *data);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translate)(void *, void *),
                                           void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(void *insn, callback *run, int flags, void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const void *insn);
size_t qemu_plugin_insn_size(const void *insn);
/* Version 1 takes one argument and returns the bytes; later ones copy them. */
const void *qemu_plugin_insn_data(const void *insn, void *copy, size_t size);

EXPORTED int qemu_plugin_version;

static const char *prefix;
static struct {
    _Alignas(64) FILE *file;
    uint32_t last;
} cpus[MAX_CPUS];

__attribute__((constructor)) static void choose_version(void)
{
    if (dlsym(RTLD_DEFAULT, "qemu_plugin_set_pc"))
        qemu_plugin_version = 7;
    else
        qemu_plugin_version = dlsym(RTLD_DEFAULT, "qemu_plugin_read_register") ? 2 : 1;
}

static void record(unsigned cpu, void *data)
{
    uint32_t address = (uintptr_t)data;

    if (cpus[cpu].file && address != cpus[cpu].last)
        fwrite_unlocked(&address, sizeof(address), 1, cpus[cpu].file);
    cpus[cpu].last = address;
}

static void begin(unsigned cpu, void *data)
{
    char path[FILENAME_MAX];

    snprintf(path, sizeof(path), "%s%u", prefix, cpu);
    cpus[cpu].file = fopen(path, "w");
    if (!cpus[cpu].file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    record(cpu, data);
}

static void end(unsigned cpu, void *data)
{
    record(cpu, data);
    fclose(cpus[cpu].file);
    cpus[cpu].file = NULL;
}

static callback *callback_for(const void *insn)
{
    uint8_t copy[MARKER_BYTES];

    if (qemu_plugin_insn_size(insn) != MARKER_BYTES)
        return record;

    const void *result = qemu_plugin_insn_data(insn, copy, sizeof(copy));
    const void *bytes = qemu_plugin_version == 1 ? result : copy;

    if (memcmp(bytes, "\x66\x87\xdb", MARKER_BYTES) == 0)
        return begin;
    return memcmp(bytes, "\x66\x87\xd2", MARKER_BYTES) == 0 ? end : record;
}

static void translate(void *first, void *second)
{
    const void *block = qemu_plugin_version < 7 ? second : first;

    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        void *insn = qemu_plugin_tb_get_insn(block, i);
        uint32_t address = qemu_plugin_insn_vaddr(insn);

        if (address >= GUEST_START && address < 2 * GUEST_START)
            qemu_plugin_register_vcpu_insn_exec_cb(insn, callback_for(insn), 0,
                                                   (void *)(uintptr_t)address);
    }
}

EXPORTED int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
    (void)info;
    if (argc != 1 || strncmp(argv[0], "out=", strlen("out=")) != 0) {
        fputs("recorder: needs out=PREFIX\n", stderr);
        return -1;
    }
    prefix = strdup(argv[0] + strlen("out="));
    qemu_plugin_register_vcpu_tb_trans_cb(id, translate, NULL);
    return 0;
}
