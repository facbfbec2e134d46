#include "drivers/watchdog/hardware.h"

#include "drivers/watchdog/tco.h"
#include "drivers/watchdog/wdat.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/power/phase.h"
#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"

#define FEEDING_INTERVAL (SECOND / 2)

struct watchdog {
    const char *name;
    enum feature feature;
    bool (*init)(void);
    bool (*is_running)(void);
    bool (*start)(unsigned seconds);
    bool (*stop)(void);
    void (*feed)(void);
};

/* The first one found is used. A WDAT usually describes the TCO timer, as this board wires it. */
static const struct watchdog kinds[] = {
    {"WDAT", FEATURE_WDAT, wdat_init, wdat_is_running, wdat_start, wdat_stop, wdat_feed},
    {"TCO", FEATURE_TCO, tco_init, tco_is_running, tco_start, tco_stop, tco_feed},
};

static const struct watchdog *watchdog;
static bool running;

/* Any CPU may come here, often. A TSC that has restarted makes the interval look long. */
static void feed_now_and_then(void)
{
    static struct deadline next;

    if (running && deadline_passed(next)) {
        next = deadline_in(FEEDING_INTERVAL);
        watchdog->feed();
    }
}

bool hardware_watchdog_set(unsigned seconds)
{
    static bool reported;

    if (!watchdog)
        return false;
    if (seconds && watchdog->start(seconds))
        return running = true;
    running = watchdog->is_running() && !watchdog->stop();
    if (running && !reported)
        FINDING(FINDING_OTHER, "watchdog",
                "the %s watchdog cannot be stopped, so it is fed; it may end a long sleep",
                watchdog->name);
    reported |= running;
    return !seconds && !running;
}

/* Firmware's resume, and then _WAK, may have started or stopped it. */
static void at_phase(enum phase phase)
{
    if (phase == PHASE_ASLEEP || phase == PHASE_ANNOUNCED_RESET || phase == PHASE_FINISHED)
        hardware_watchdog_set(0);
    else if (phase == PHASE_EARLY_RESTORE || phase == PHASE_DEVICES_RESUME)
        hardware_watchdog_set(options.watchdog);
    else if (running)
        watchdog->feed();
}

void hardware_watchdog_init(void)
{
    static struct phase_observer observer = {.entered = at_phase};

    log_step("looking for a hardware watchdog; disable=wdat,tco would leave it alone");
    for (size_t i = 0; !watchdog && i < ARRAY_SIZE(kinds); i++)
        if (feature_on(kinds[i].feature) && kinds[i].init())
            watchdog = &kinds[i];

    bool was_running = watchdog && watchdog->is_running();
    bool obeys = hardware_watchdog_set(options.watchdog);

    if (obeys && options.watchdog)
        log_note("watchdog: %s, set to %lu s", watchdog->name, options.watchdog);
    else if (obeys)
        log_note("watchdog: %s, %s", watchdog->name, was_running ? "now stopped" : "not running");
    else if (options.watchdog)
        log_note("warning: watchdog= has no effect, since %s",
                 watchdog ? "the hardware watchdog does not start, or may not reset the machine"
                          : "ptwake knows of no hardware watchdog here");
    if (watchdog) {
        watchdog_feed_hardware = feed_now_and_then;
        phase_observe(&observer);
    }
}
