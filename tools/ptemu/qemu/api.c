/* Binds the plugin to the QEMU that loaded it. No other file asks for QEMU's version. */
#include "tools/ptemu/qemu/api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/ptemu/model/arch.h"

#define SUPPORTED "it is known to run in Debian's qemu-system-x86_64 7.2, 10.0 and 11.1"
#define RELEASE(major, minor) ((major)*100 + (minor))

static const int64_t known_releases[] = {RELEASE(7, 2), RELEASE(10, 0), RELEASE(11, 1)};

/* The versions of the plugin interface that changed something that is used here. */
enum { API_COPIES_INSN_DATA = 3, API_DROPS_ID = 7 };

struct version_info {
    struct {
        int64_t major, minor;
    } * number;
};

struct qemu_api qemu;
EXPORTED int qemu_plugin_version;

static int64_t release;
static int api_version;
static void (*translated)(uint64_t id, struct qemu_tb *tb);
static void (*cpu_began)(uint64_t id, unsigned cpu_index);

/* What only this file calls. */
static struct {
    void (*on_translate)(uint64_t id, void *callback, void *data);
    void (*on_cpu_init)(uint64_t id, void *callback, void *data);
    void *insn_data;
    void *memory;
    int (*memory_rw)(void *space, uint64_t address, uint64_t attributes, void *bytes, uint64_t size,
                     bool write);
    uint32_t (*load)(void *env, uint64_t address, uintptr_t host_pc);
    uint32_t (*fetch)(void *env, uint64_t address);
    /* These take the place of those two in later releases. */
    uint8_t (*load_by_mmu)(void *env, uint64_t address, unsigned mmu, uintptr_t host_pc);
    uint8_t (*fetch_by_mmu)(void *env, uint64_t address, unsigned mmu, uintptr_t host_pc);
    int (*mmu_index)(void *env, unsigned cpl);
} inner;

static const struct {
    const char *name;
    void *slot;
} symbols[] = {
    {"qemu_plugin_register_vcpu_tb_trans_cb", &inner.on_translate},
    {"qemu_plugin_register_vcpu_init_cb", &inner.on_cpu_init},
    {"qemu_plugin_register_flush_cb", &qemu.on_flush},
    {"qemu_plugin_register_atexit_cb", &qemu.on_exit},
    {"qemu_plugin_register_vcpu_tb_exec_cb", &qemu.on_block},
    {"qemu_plugin_register_vcpu_insn_exec_cb", &qemu.on_insn},
    {"qemu_plugin_tb_n_insns", &qemu.insn_count},
    {"qemu_plugin_tb_get_insn", &qemu.insn},
    {"qemu_plugin_insn_size", &qemu.insn_size},
    {"qemu_plugin_insn_data", &inner.insn_data},
    {"qemu_register_reset", &qemu.on_reset},
    {"qemu_register_suspend_notifier", &qemu.on_suspend},
    {"runstate_is_running", &qemu.is_running},
    {"address_space_memory", &inner.memory},
    {"address_space_rw", &inner.memory_rw},
    {"qemu_get_cpu", &qemu.cpu},
    {"cpu_get_current_apic", &qemu.current_apic},
    {"cpu_get_apic_base", &qemu.apic_base_msr},
    {"cpu_restore_state", &qemu.restore_state},
    {"cpu_loop_exit_noexc", &qemu.leave_block},
    {"raise_exception_err_ra", &qemu.raise},
    {"cpu_x86_cpuid", &qemu.cpuid},
    {"cpu_get_tsc", &qemu.tsc},
    {"cpu_cc_compute_all", &qemu.arithmetic_flags},
    {"x86_cpu_do_interrupt", &qemu.deliver_exception},
    {"x86_cpu_exec_interrupt", &qemu.deliver_interrupt},
    {"breakpoint_handler", &qemu.debug_handler},
    {"use_icount", &qemu.icount_mode},
    {"timers_state", &qemu.ticks},
};

/*
 * QEMU reads qemu_plugin_version, and may refuse it, before it calls the plugin. Each release is
 * offered the oldest version that it takes.
 */
__attribute__((constructor)) static void identify_release(void)
{
    struct version_info *(*query)(void *error) = dlsym(RTLD_DEFAULT, "qmp_query_version");

    if (!query) {
        fputs("ptemu: this program does not export QEMU's internals; " SUPPORTED "\n", stderr);
        return;
    }
    const struct version_info *info = query(NULL);

    release = RELEASE(info->number->major, info->number->minor);
    qemu_plugin_version = release >= RELEASE(11, 1)  ? API_DROPS_ID
                          : release >= RELEASE(9, 0) ? 2
                                                     : 1;
}

static bool check_release(void)
{
    bool too_old = release < known_releases[0];

    for (size_t i = 0; i < COUNT_OF(known_releases); i++)
        if (release == known_releases[i])
            return true;
    fprintf(stderr, "ptemu: %s QEMU %d.%d; " SUPPORTED "\n",
            too_old ? "cannot run in" : "warning: nobody has tried this plugin in",
            (int)(release / 100), (int)(release % 100));
    return !too_old;
}

static bool find(const char *name, void *slot)
{
    void *address = dlsym(RTLD_DEFAULT, name);

    memcpy(slot, &address, sizeof(address));
    return address;
}

static bool need(const char *name, void *slot)
{
    if (find(name, slot))
        return true;
    fprintf(stderr, "ptemu: this QEMU lacks %s; " SUPPORTED "\n", name);
    return false;
}

static void translated_with_no_id(struct qemu_tb *tb)
{
    translated(0, tb);
}

static void on_translate(uint64_t id, void (*callback)(uint64_t id, struct qemu_tb *tb))
{
    translated = callback;
    inner.on_translate(
        id, api_version < API_DROPS_ID ? (void *)callback : (void *)translated_with_no_id, NULL);
}

static void cpu_began_with_no_id(unsigned cpu_index)
{
    cpu_began(0, cpu_index);
}

static void on_cpu_init(uint64_t id, void (*callback)(uint64_t id, unsigned cpu_index))
{
    cpu_began = callback;
    inner.on_cpu_init(
        id, api_version < API_DROPS_ID ? (void *)callback : (void *)cpu_began_with_no_id, NULL);
}

static void physical_rw(uint64_t address, void *bytes, size_t size, bool write)
{
    inner.memory_rw(inner.memory, address, 0, bytes, size, write);
}

bool qemu_bind(const struct qemu_info *info)
{
    bool has_x2apic = dlsym(RTLD_DEFAULT, "apic_msr_read");

    if (!release || !check_release())
        return false;
    if (!info->system_emulation || strcmp(info->target, "x86_64") != 0) {
        fprintf(stderr, "ptemu: cannot run in this QEMU for %s; " SUPPORTED "\n", info->target);
        return false;
    }
    api_version = info->version;
    qemu = (struct qemu_api){
        .on_translate = on_translate, .on_cpu_init = on_cpu_init, .physical_rw = physical_rw};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (!need(symbols[i].name, symbols[i].slot))
            return false;
    if (has_x2apic && !(need("helper_rdmsr", &qemu.rdmsr) && need("helper_wrmsr", &qemu.wrmsr)))
        return false;
    if (!find("tb_flush", &qemu.flush_blocks) && !need("queue_tb_flush", &qemu.flush_blocks))
        return false;
    if (find("cpu_ldub_data_ra", &inner.load) && find("cpu_ldub_code", &inner.fetch))
        return true;
    return need("cpu_ldb_mmu", &inner.load_by_mmu) &&
           need("cpu_ldb_code_mmu", &inner.fetch_by_mmu) &&
           need("x86_mmu_index_pl", &inner.mmu_index);
}

size_t qemu_insn_bytes(const struct qemu_insn *insn, uint8_t *bytes, size_t room)
{
    size_t (*copy)(const struct qemu_insn *, void *, size_t) = inner.insn_data;
    const void *(*point)(const struct qemu_insn *) = inner.insn_data;
    size_t size = MIN(qemu.insn_size(insn), room);

    if (api_version >= API_COPIES_INSN_DATA)
        return copy(insn, bytes, size);
    memcpy(bytes, point(insn), size);
    return size;
}

uint8_t qemu_load_byte(void *env, unsigned cpl, uint64_t address, bool is_code)
{
    if (!inner.mmu_index)
        return is_code ? inner.fetch(env, address) : inner.load(env, address, 0);
    return (is_code ? inner.fetch_by_mmu : inner.load_by_mmu)(env, address,
                                                              inner.mmu_index(env, cpl), 0);
}

void qemu_give_up(const char *message)
{
    fprintf(stderr, "ptemu: %s; " SUPPORTED "\n", message);
    exit(EXIT_FAILURE);
}
