/* Binds the plugin to the QEMU that loaded it. No other file depends on QEMU's version. */
#include "tools/ptemu/qemu/api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/ptemu/model/arch.h"

#define SUPPORTED "it supports Debian's qemu-system-x86_64 7.2 and 10.0"

struct release {
    int major, minor;
    int plugin_version;
    struct qemu_slots slots;
    bool copies_insn_data;
};

static const struct release releases[] = {
    {.major = 7, .minor = 2, .plugin_version = 1, .slots = {2, 3, 6, 7}},
    {.major = 10, .minor = 0, .plugin_version = 4, .slots = {3, 4, 7, 8}, .copies_insn_data = true},
};

struct version_info {
    struct {
        int64_t major, minor;
    } * number;
};

struct qemu_api qemu;
EXPORTED int qemu_plugin_version;

static const struct release *release;
static void *insn_data;

static const struct {
    const char *name;
    void *slot;
} symbols[] = {
    {"qemu_plugin_register_vcpu_tb_trans_cb", &qemu.on_translate},
    {"qemu_plugin_register_vcpu_init_cb", &qemu.on_cpu_init},
    {"qemu_plugin_register_flush_cb", &qemu.on_flush},
    {"qemu_plugin_register_atexit_cb", &qemu.on_exit},
    {"qemu_plugin_register_vcpu_tb_exec_cb", &qemu.on_block},
    {"qemu_plugin_register_vcpu_insn_exec_cb", &qemu.on_insn},
    {"qemu_plugin_tb_n_insns", &qemu.insn_count},
    {"qemu_plugin_tb_get_insn", &qemu.insn},
    {"qemu_plugin_insn_size", &qemu.insn_size},
    {"qemu_plugin_insn_data", &insn_data},
    {"qemu_register_reset", &qemu.on_reset},
    {"qemu_register_suspend_notifier", &qemu.on_suspend},
    {"runstate_is_running", &qemu.is_running},
    {"cpu_physical_memory_rw", &qemu.physical_rw},
    {"tb_flush", &qemu.flush_blocks},
    {"qemu_get_cpu", &qemu.cpu},
    {"cpu_get_current_apic", &qemu.current_apic},
    {"cpu_get_apic_base", &qemu.apic_base_msr},
    {"cpu_restore_state", &qemu.restore_state},
    {"cpu_loop_exit_noexc", &qemu.leave_block},
    {"raise_exception_err_ra", &qemu.raise},
    {"cpu_x86_cpuid", &qemu.cpuid},
    {"cpu_get_tsc", &qemu.tsc},
    {"cpu_cc_compute_all", &qemu.arithmetic_flags},
    {"cpu_ldub_code", &qemu.fetch},
    {"cpu_ldl_le_data_ra", &qemu.load_32},
    {"cpu_ldq_le_data_ra", &qemu.load_64},
    {"x86_cpu_do_interrupt", &qemu.deliver_exception},
    {"x86_cpu_exec_interrupt", &qemu.deliver_interrupt},
    {"use_icount", &qemu.icount_mode},
    {"timers_state", &qemu.ticks},
};

/* QEMU reads qemu_plugin_version, and may refuse it, before it calls the plugin. */
__attribute__((constructor)) static void identify_release(void)
{
    struct version_info *(*query)(void *error) = dlsym(RTLD_DEFAULT, "qmp_query_version");

    if (!query) {
        fputs("ptemu: this program does not export QEMU's internals; " SUPPORTED "\n", stderr);
        return;
    }
    const struct version_info *info = query(NULL);
    int major = (int)info->number->major, minor = (int)info->number->minor;

    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (releases[i].major == major && releases[i].minor == minor)
            release = &releases[i];
    if (release)
        qemu_plugin_version = release->plugin_version;
    else
        fprintf(stderr, "ptemu: cannot run in QEMU %d.%d; " SUPPORTED "\n", major, minor);
}

bool qemu_bind(const struct qemu_info *info)
{
    if (!release)
        return false;
    if (!info->system_emulation || strcmp(info->target, "x86_64") != 0) {
        fprintf(stderr, "ptemu: cannot run in this QEMU for %s; " SUPPORTED "\n", info->target);
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *address = dlsym(RTLD_DEFAULT, symbols[i].name);

        if (!address) {
            fprintf(stderr, "ptemu: this QEMU lacks %s; " SUPPORTED "\n", symbols[i].name);
            return false;
        }
        memcpy(symbols[i].slot, &address, sizeof(address));
    }
    qemu.slots = release->slots;
    return true;
}

size_t qemu_insn_bytes(const struct qemu_insn *insn, uint8_t *bytes, size_t room)
{
    size_t (*copy)(const struct qemu_insn *, void *, size_t) = insn_data;
    const void *(*point)(const struct qemu_insn *) = insn_data;
    size_t size = MIN(qemu.insn_size(insn), room);

    if (release->copies_insn_data)
        return copy(insn, bytes, size);
    memcpy(bytes, point(insn), size);
    return size;
}

void qemu_give_up(const char *message)
{
    fprintf(stderr, "ptemu: %s; " SUPPORTED "\n", message);
    exit(EXIT_FAILURE);
}
