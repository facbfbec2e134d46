#include "drivers/watchdog/hardware.h"

#include "drivers/watchdog/tco.h"
#include "drivers/watchdog/wdat.h"
#include "kernel/log/log.h"
#include "kernel/log/panic.h"
#include "kernel/options/options.h"
#include "kernel/power/phase.h"
#include "kernel/sched/thread.h"
#include "kernel/time/clock.h"

#define FEEDING_INTERVAL (SECOND / 2)

struct watchdog {
    const char *name;
    enum feature feature;
    bool (*init)(void);
    bool (*is_running)(void);
    bool (*stop)(void);
    void (*feed)(void);
};

/* The first one found is used. A WDAT usually describes the TCO timer, as this board wires it. */
static const struct watchdog kinds[] = {
    {"WDAT", FEATURE_WDAT, wdat_init, wdat_is_running, wdat_stop, wdat_feed},
    {"TCO", FEATURE_TCO, tco_init, tco_is_running, tco_stop, tco_feed},
};

static const struct watchdog *watchdog;
static bool must_feed;

static void try_to_stop(void)
{
    must_feed = watchdog->is_running() && !watchdog->stop();
}

static void keep_feeding(void *context)
{
    (void)context;
    for (;;) {
        watchdog->feed();
        thread_sleep(FEEDING_INTERVAL);
    }
}

static void start_feeder(void)
{
    static struct thread *feeder;

    if (!must_feed || feeder)
        return;
    log_finding("the %s watchdog cannot be stopped, so it is fed; it may end a long sleep",
                watchdog->name);
    feeder = thread_create("watchdog", keep_feeding, NULL);
    if (!feeder)
        panic("out of memory for the thread that feeds the watchdog");
    thread_set_priority(feeder, PRIORITY_HIGHEST);
    thread_start(feeder);
}

/* Firmware may have started it before these two phases. In the others the feeder is frozen. */
static void at_phase(enum phase phase)
{
    if (phase == PHASE_AWAKE || phase == PHASE_EARLY_RESTORE)
        try_to_stop();
    else if (must_feed)
        watchdog->feed();
    if (phase == PHASE_AWAKE)
        start_feeder();
}

void hardware_watchdog_init(void)
{
    static struct phase_observer observer = {.entered = at_phase};

    log_step("looking for a hardware watchdog; disable=wdat,tco would leave it alone");
    for (size_t i = 0; !watchdog && i < ARRAY_SIZE(kinds); i++)
        if (feature_on(kinds[i].feature) && kinds[i].init())
            watchdog = &kinds[i];
    if (!watchdog)
        return;

    bool was_running = watchdog->is_running();

    try_to_stop();
    start_feeder();
    if (!must_feed)
        log_note("watchdog: %s, %s", watchdog->name, was_running ? "now stopped" : "not running");
    phase_observe(&observer);
}
