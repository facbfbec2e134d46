#include "tests/suspend/window.h"

#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"

unsigned announced_resets;

void window_open(struct window *window)
{
    *window = (struct window){.start_tsc = read_tsc(), .sleeps_before = sleep_count()};
}

bool window_slept(const struct window *window)
{
    return sleep_count() != window->sleeps_before;
}

/* One changed word, as an SMI handler or a device might leave it. */
static void scribble(const struct watch *watch)
{
    for (size_t i = 0; i < watch->watched_count; i++)
        if (watch->watched[i].zone == ZONE_LOW) {
            *(uint32_t *)phys_to_virt(watch->watched[i].span.start) ^= UINT32_MAX;
            return;
        }
}

void window_check_at_wake(struct window *window, struct watch *watch)
{
    watch_check(watch, true, SUSPECT_NO_TRACE, &window->in_sleep);
    if (injected(INJECT_SCRIBBLE))
        scribble(watch);
}

static bool refuse(void)
{
    return false;
}

void sleep_or_error(struct test *t, const struct platform_sleep_ops *ops)
{
    struct syscore_ops refuser = {.name = "inject=refuse-suspend", .suspend = refuse};
    struct text why = TEXT(TEST_TEXT_MAX);

    test_step(t, ops == sleep_platform() ? "entering S3" : "going down");
    if (injected(INJECT_REFUSE_SUSPEND))
        syscore_register(&refuser);
    if (!sleep_through(ops, options.sleep, &why))
        test_error(t, "the machine did not sleep: %s", why.data);
    else
        test_step(t, "awake again");
    if (injected(INJECT_REFUSE_SUSPEND))
        syscore_unregister(&refuser);
}

static void add_span(struct text *list, struct span span)
{
    text_add(list, "%s%#lx+%#lx", list->length ? "," : "", span.start, span.size);
}

/* For `count` tracers, from `first` on. */
static void log_window(const struct window *window, const struct test *t,
                       const struct tracer *first, size_t count, const char *cpu)
{
    const struct damage_list *stray = &window->damage.by_trace;
    struct text buffers = TEXT(LOG_LINE_MAX), strays = TEXT(LOG_LINE_MAX), resets = TEXT(32);
    bool traced = count > 0;

    for (const struct tracer *tracer = first; tracer < first + count; tracer++) {
        traced = traced && tracer->evidence.traced;
        for (size_t i = 0; i < tracer->ring.region_count; i++)
            add_span(&buffers, tracer->ring.regions[i]);
    }
    for (size_t i = 0; i < MIN(stray->count, (size_t)DAMAGE_LISTED_MAX); i++)
        add_span(&strays, stray->pages[i].span);
    if (stray->count > DAMAGE_LISTED_MAX)
        text_add(&strays, ",more");
    if (announced_resets)
        text_add(&resets, " resets=%u", announced_resets);
    log_note("window: test=%s%s wake=%u%s%s from=%#lx to=%#lx traced=%d stray=%s buffer=%s",
             t->definition->name, cpu, sleep_count(), window_slept(window) ? "" : " slept=0",
             resets.data, window->start_tsc, read_tsc(), traced,
             strays.length ? strays.data : "none", buffers.length ? buffers.data : "none");
}

void window_close(const struct window *window, const struct test *t, const struct rig *rig)
{
    struct text changes = TEXT(TEST_TEXT_MAX);

    text_add_damage(&changes, &window->in_sleep.unexplained);
    if (changes.length)
        log_finding("firmware changed memory during the sleep: %s", changes.data);

    /* Memory does not show which CPU wrote a stray byte, so then all share one line. */
    if (rig->tracer_count <= 1 || window->damage.by_trace.count)
        return log_window(window, t, rig->tracers, rig->tracer_count, "");
    for (unsigned n = 0; n < rig->tracer_count; n++) {
        struct text cpu = TEXT(16);

        text_add(&cpu, " cpu=%u", n);
        log_window(window, t, &rig->tracers[n], 1, cpu.data);
    }
}
