#include "tools/ptemu/model/machine.h"

#include "tools/ptemu/model/counter.h"
#include "tools/ptemu/model/fault.h"
#include "tools/ptemu/model/log.h"
#include "tools/ptemu/model/msr.h"
#include "tools/ptemu/model/output.h"
#include "tools/ptemu/model/trace.h"

enum { LOG_VERSION = 1 };

static const struct ptemu_place reset_vector = {.ip = 0xfff0, .cs_base = 0xffff0000, .bits = 16};

static void clear_msrs(struct ptemu_cpu *pt)
{
    pt->msr = (struct ptemu_msrs){0};
    ptemu_msr_conform(pt);
}

/* The trace just ends, with no TIP.PGD. With slack, what was still on its way is lost too. */
static void cut_trace(struct ptemu_cpu *pt)
{
    if (!ptemu_has_slack(pt))
        ptemu_output_flush(pt);
    pt->output.staged = pt->output.pmi_skid = pt->output.late_reads = 0;
    pt->watching = pt->paused_by_smi = false;
    pt->trigger_en = pt->context_en = pt->filter_en = pt->packet_en = false;
    ptemu_log_writes(pt);
}

void ptemu_machine_lose_trace(struct ptemu_cpu *pt)
{
    cut_trace(pt);
    clear_msrs(pt);
}

/* No counter survives to the reset vector, and TraceEn does only through a fault. */
static void enter_firmware(struct ptemu_cpu *pt)
{
    bool firmware_traces = ptemu_has_fault(pt, PTEMU_FIRMWARE_TRACING);

    ptemu_counter_reset(pt);
    pt->idle = (struct ptemu_idle){0};
    if (firmware_traces)
        ptemu_fault_program_firmware_trace(pt);
    if (firmware_traces || pt->msr.ctl & CTL_TRACE_EN) {
        pt->firmware_owned = true;
        ptemu_trace_start(pt, &reset_vector);
    }
}

void ptemu_machine_begin(struct ptemu_machine *machine)
{
    if (machine->options.after_s4)
        return;
    ptemu_log(machine, "ptemu-log version=%d cpu=%s", LOG_VERSION, machine->options.profile->name);
    ptemu_log_flush(machine);
}

void ptemu_machine_add_cpu(struct ptemu_machine *machine, struct ptemu_cpu *pt, unsigned index)
{
    if (!pt->machine) {
        pt->machine = machine;
        pt->next = machine->first_cpu;
        machine->first_cpu = pt;
    }
    pt->index = index;
    pt->core = ptemu_options_core(&machine->options, index, machine->max_cpus);
    pt->output.step = ptemu_core_offset_step(pt->core);
    pt->encoder.layout = machine->options.profile->layout;
    pt->random[1] = index + 1;
    ptemu_machine_lose_trace(pt);
    enter_firmware(pt);
}

void ptemu_machine_sleep(struct ptemu_machine *machine)
{
    for (struct ptemu_cpu *pt = machine->first_cpu; pt; pt = pt->next)
        cut_trace(pt);
    ptemu_log(machine, "sleep");
    if (machine->options.faults & BIT(PTEMU_FIRMWARE_SCRIBBLE))
        ptemu_fault_scribble(machine);
    ptemu_log_flush(machine);
}

static void wake(struct ptemu_machine *machine, const char *record)
{
    machine->wakes++;
    machine->wild_write_due = true;
    if (machine->options.faults & BIT(PTEMU_TSC_RESTART))
        machine->host->restart_tsc();
    ptemu_log(machine, "%s", record);
    for (struct ptemu_cpu *pt = machine->first_cpu; pt; pt = pt->next) {
        if (!ptemu_has_fault(pt, PTEMU_KEEP_STATE))
            clear_msrs(pt);
        if (ptemu_has_fault(pt, PTEMU_GARBAGE_AFTER_WAKE))
            ptemu_fault_garble_msrs(pt);
        enter_firmware(pt);
    }
    ptemu_log_flush(machine);
}

void ptemu_machine_wake(struct ptemu_machine *machine)
{
    wake(machine, "wake");
}

void ptemu_machine_power_on(struct ptemu_machine *machine)
{
    if (!machine->options.after_s4)
        return;
    ptemu_machine_sleep(machine);
    wake(machine, "wake state=s4");
}

void ptemu_machine_reset(struct ptemu_machine *machine, bool cold)
{
    for (struct ptemu_cpu *pt = machine->first_cpu; pt; pt = pt->next)
        cut_trace(pt);
    ptemu_log(machine, "reset");
    for (struct ptemu_cpu *pt = machine->first_cpu; pt; pt = pt->next) {
        /* The CPUID bit for address filters also says that the MSRs survive a warm reset. */
        if (cold || !(ptemu_features(pt->core) & HAS_IP_FILTER))
            clear_msrs(pt);
        pt->msr.ctl &= ~CTL_TRACE_EN;
        enter_firmware(pt);
    }
    ptemu_log_flush(machine);
}

void ptemu_machine_exit(struct ptemu_machine *machine)
{
    for (struct ptemu_cpu *pt = machine->first_cpu; pt; pt = pt->next)
        ptemu_log_writes(pt);
    ptemu_log_flush(machine);
}
