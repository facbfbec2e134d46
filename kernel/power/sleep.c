#include "kernel/power/sleep.h"

#include "kernel/cpu/saved_state.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trampoline.h"
#include "kernel/options/options.h"
#include "kernel/power/device.h"
#include "kernel/power/phase.h"
#include "kernel/power/syscore.h"
#include "kernel/sched/thread.h"
#include "kernel/time/watchdog.h"

const struct probe_point probe_sleep_quiesced = {"sleep.quiesced"},
                         probe_sleep_suspended = {"sleep.suspended"},
                         probe_wake_first = {"wake.first"}, probe_wake_restored = {"wake.restored"},
                         probe_sleep_resumed = {"sleep.resumed"}, probe_idle_left = {"idle.left"};

struct sleep_request {
    const struct platform_sleep_ops *ops; /* NULL if firmware has no part */
    void (*enter)(void *context);
    void *context;
    unsigned seconds;
    struct text *error;
};

static const struct platform_sleep_ops *platform;
static unsigned sleeps;
static uint64_t last_wake_ns;

void sleep_set_platform(const struct platform_sleep_ops *ops)
{
    platform = ops;
}

const struct platform_sleep_ops *sleep_platform(void)
{
    return platform;
}

const char *sleep_unavailable(void)
{
    if (!platform)
        return "the machine has no usable ACPI tables";
    if (!trampoline_address())
        return "no page below 1 MiB is free for the waking vector";
    return platform->unavailable();
}

unsigned sleep_count(void)
{
    return sleeps;
}

void sleep_stay_awake(void)
{
    while (sleeps && clock_now_ns() - last_wake_ns < options.awake * SECOND) {
        watchdog_feed();
        thread_sleep(TICK_NS);
    }
}

static void enter_firmware(void *context)
{
    struct sleep_request *request = context;

    request->ops->enter(request->seconds, request->error);
}

static bool suspend_and_sleep(struct sleep_request *request)
{
    phase_enter(PHASE_SYSCORE_SUSPEND);

    const struct syscore_ops *refused = syscore_suspend();

    if (refused) {
        text_add(request->error, "the suspend callback of %s refused", refused->name);
        return false;
    }
    probe(&probe_sleep_suspended);
    phase_enter(PHASE_ASLEEP);

    bool slept = cpu_sleep(request->enter, request->context);

    if (slept) {
        sleeps += request->ops != NULL;
        probe(&probe_wake_first);
        phase_enter(PHASE_EARLY_RESTORE);
        syscore_early_restore();
        probe(&probe_wake_restored);
    }
    phase_enter(PHASE_SYSCORE_RESUME);
    if (request->ops)
        request->ops->leave(slept);
    syscore_resume();
    return slept;
}

static void quiesce(void)
{
    phase_enter(PHASE_FREEZE);
    threads_freeze();
    phase_enter(PHASE_DEVICES_SUSPEND);
    devices_suspend();
}

static void revive(void)
{
    phase_enter(PHASE_DEVICES_RESUME);
    devices_resume();
    phase_enter(PHASE_THAW);
    threads_thaw();
    phase_enter(PHASE_AWAKE);
}

/* A CPU that does not come back is reported by name, through cpu_take_failure(). */
static bool sleep_on_one_cpu(struct sleep_request *request)
{
    bool slept = false;

    phase_enter(PHASE_CPUS_OFFLINE);
    if (cpus_take_others_offline(request->error)) {
        trampoline_install(cpu_wake_entry);
        irq_disable();
        probe(&probe_sleep_quiesced);
        slept = suspend_and_sleep(request);
        probe(&probe_sleep_resumed);
        irq_enable();
    }
    phase_enter(PHASE_CPUS_ONLINE);
    cpus_bring_others_back(request->error);
    return slept;
}

static bool go_down_and_up(struct sleep_request *request)
{
    const struct platform_sleep_ops *ops = request->ops;
    bool slept = false;

    quiesce();
    phase_enter(PHASE_FIRMWARE_PREPARE);
    if (!ops || ops->prepare(trampoline_address(), request->error))
        slept = sleep_on_one_cpu(request);
    phase_enter(PHASE_FIRMWARE_FINISH);
    if (ops)
        ops->finish();
    revive();
    last_wake_ns = clock_now_ns();
    return slept;
}

bool sleep_through(const struct platform_sleep_ops *ops, unsigned seconds, struct text *error)
{
    struct sleep_request request = {ops, enter_firmware, &request, seconds, error};

    sleep_stay_awake();
    return go_down_and_up(&request);
}

bool sleep_in_software(void (*enter)(void *context), void *context, struct text *error)
{
    return go_down_and_up(&(struct sleep_request){NULL, enter, context, .error = error});
}

void sleep_to_idle(void (*wait)(void *context), void *context)
{
    quiesce();
    phase_enter(PHASE_ASLEEP);
    wait(context);
    irq_disable();
    probe(&probe_idle_left);
    irq_enable();
    revive();
}
