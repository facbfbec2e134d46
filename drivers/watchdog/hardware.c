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

/* The first that is there. A WDAT usually describes the TCO timer, and knows it better. */
static const struct watchdog kinds[] = {
    {"WDAT", FEATURE_WDAT, wdat_init, wdat_is_running, wdat_stop, wdat_feed},
    {"TCO", FEATURE_TCO, tco_init, tco_is_running, tco_stop, tco_feed},
};

static const struct watchdog *watchdog;
static bool hungry;

static void calm(void)
{
    hungry = watchdog->is_running() && !watchdog->stop();
}

static void keep_feeding(void *context)
{
    (void)context;
    for (;;) {
        watchdog->feed();
        thread_sleep(FEEDING_INTERVAL);
    }
}

static void feed_if_hungry(void)
{
    static struct thread *feeder;

    if (!hungry || feeder)
        return;
    log_finding("the %s watchdog cannot be stopped, so it is fed; it may end a long sleep",
                watchdog->name);
    feeder = thread_create("watchdog", keep_feeding, NULL);
    if (!feeder)
        panic("out of memory for the thread that feeds the watchdog");
    thread_set_priority(feeder, PRIORITY_HIGHEST);
    thread_start(feeder);
}

/* The first two follow firmware's work. Through the others, the feeding thread is frozen. */
static void at_phase(enum phase phase)
{
    if (phase == PHASE_AWAKE || phase == PHASE_EARLY_RESTORE)
        calm();
    else if (hungry)
        watchdog->feed();
    if (phase == PHASE_AWAKE)
        feed_if_hungry();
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

    calm();
    feed_if_hungry();
    if (!hungry)
        log_note("watchdog: %s, %s", watchdog->name, was_running ? "now stopped" : "not running");
    phase_observe(&observer);
}
