/* A CPU that goes offline gives its event up, and comes back knowing nothing of its registers. */
#include "drivers/pt/internal.h"
#include "kernel/cpu/smp.h"

const struct probe_point probe_pt_offlining = {"pt.offlining"}, probe_pt_offline = {"pt.offline"},
                         probe_pt_onlining = {"pt.onlining"}, probe_pt_restored = {"pt.restored"},
                         probe_pt_online = {"pt.online"};

static void pt_offline(void)
{
    struct pt_cpu *cpu = pt_this_cpu();

    if (!cpu->caps.present)
        return;
    probe(&probe_pt_offlining);
    cpu->parked = cpu->event;
    if (cpu->parked)
        event_schedule_out(cpu->parked);
    probe(&probe_pt_offline);
}

static void pt_online(void)
{
    struct pt_cpu *cpu = pt_this_cpu();

    if (!cpu->caps.present) {
        pt_init_cpu();
        return;
    }
    probe(&probe_pt_onlining);
    pt_early_restore();
    probe(&probe_pt_restored);
    if (cpu->parked) {
        pt_event_of(cpu->parked)->needs_psb = true;
        event_schedule_in(cpu->parked);
        cpu->parked = NULL;
    }
    probe(&probe_pt_online);
}

void pt_register_hotplug(void)
{
    static struct cpu_hotplug_ops ops = {.online = pt_online, .offline = pt_offline};

    cpu_hotplug_register(&ops);
}
