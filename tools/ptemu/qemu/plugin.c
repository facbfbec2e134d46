/* The plugin's entry point, and the machine's power events. */
#include <errno.h>
#include <string.h>

#include "tools/ptemu/model/machine.h"
#include "tools/ptemu/qemu/follow.h"
#include "tools/ptemu/qemu/intercept.h"

static struct ptemu_machine machine = {.host = &vcpu_host};
static enum { OFF, ON, ASLEEP } power;

static void check_cpu_model(const struct vcpu *vcpu)
{
    const struct ptemu_profile *profile = machine.options.profile;

    if (vcpu_cpuid(vcpu, 0, 0).eax < ptemu_options_max_leaf(&machine.options)) {
        fprintf(stderr,
                "ptemu: this -cpu hides Intel PT's CPUID leaves; use the one that "
                "`ptemu-catalog qemu-cpu %s` prints\n",
                profile->name);
        exit(EXIT_FAILURE);
    }
}

static void plug_cpu(unsigned index)
{
    struct qemu_cpu *cpu = qemu.cpu((int)index);
    struct vcpu *vcpu = &vcpus[index];

    if (!cpu || cpu == vcpu->cpu)
        return;
    vcpu_attach(vcpu, cpu);
    ptemu_machine_add_cpu(&machine, &vcpu->pt, index);
}

static void power_on(void)
{
    struct vcpu first;

    if (*qemu.icount_mode) {
        fputs("ptemu: cannot run with -icount, under which it may not read the TSC\n", stderr);
        exit(EXIT_FAILURE);
    }
    vcpu_attach(&first, qemu.cpu(0));
    check_cpu_model(&first);
    follow_events(&first);
    for (unsigned index = 0; index < vcpu_count; index++)
        plug_cpu(index);
    ptemu_machine_power_on(&machine);
}

/* QEMU resets the machine to power it on and to wake it, too. Only a wake finds it running. */
static void on_reset(void *data UNUSED)
{
    if (power == OFF)
        power_on();
    else if (power == ASLEEP && qemu.is_running())
        ptemu_machine_wake(&machine);
    else
        ptemu_machine_reset(&machine, power == ASLEEP);
    power = ON;
    for (unsigned index = 0; index < vcpu_count; index++) {
        vcpus[index].mwait = (struct vcpu_mwait){0};
        follow_cpu(&vcpus[index]);
    }
}

static void on_suspend(struct qemu_notifier *self UNUSED, void *data UNUSED)
{
    power = ASLEEP;
    ptemu_machine_sleep(&machine);
}

static void on_cpu_init(uint64_t id UNUSED, unsigned index)
{
    if (power != OFF) {
        plug_cpu(index);
        follow_cpu(&vcpus[index]);
    }
}

static void on_translate(uint64_t id UNUSED, struct qemu_tb *tb)
{
    for (size_t i = 0; i < qemu.insn_count(tb); i++)
        intercept_insn(qemu.insn(tb, i));
    follow_block(tb);
}

static void on_qemu_exit(void)
{
    ptemu_machine_exit(&machine);
    if (machine.log && ferror(machine.log))
        fprintf(stderr, "ptemu: a write to the log failed, so it is incomplete\n");
}

static bool open_log(void)
{
    const char *path = machine.options.log_path;

    if (!path)
        return true;
    machine.log = fopen(path, machine.options.after_s4 ? "ae" : "we");
    if (!machine.log)
        fprintf(stderr, "ptemu: cannot write the log %s: %s\n", path, strerror(errno));
    return machine.log;
}

EXPORTED int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
    static struct qemu_notifier suspend = {.notify = on_suspend};

    if (!qemu_bind(info) || !ptemu_options_parse(&machine.options, argc, argv, stderr) ||
        !open_log())
        return -1;
    if (info->max_cpus > VCPUS_MAX)
        qemu_give_up("this machine has more than 4096 CPUs");
    machine.max_cpus = vcpu_count = info->max_cpus;
    ptemu_machine_begin(&machine);
    qemu.on_reset(on_reset, NULL);
    qemu.on_suspend(&suspend);
    qemu.on_translate(id, on_translate);
    qemu.on_cpu_init(id, on_cpu_init);
    qemu.on_flush(id, follow_flushed, NULL);
    qemu.on_exit(id, on_qemu_exit, NULL);
    return 0;
}
