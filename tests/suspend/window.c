#include "tests/suspend/window.h"

#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "kernel/power/sleep.h"
#include "kernel/power/syscore.h"

void window_open(struct window *window)
{
    *window = (struct window){.start_tsc = read_tsc()};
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

static bool suspend_unless_injected(void)
{
    return !injected(INJECT_REFUSE_SUSPEND);
}

void window_sleep(struct window *window, struct test *t)
{
    struct syscore_ops refuser = {.name = "inject=refuse-suspend",
                                  .suspend = suspend_unless_injected};
    struct text why = TEXT(TEST_TEXT_MAX);

    test_step(t, "entering S3");
    syscore_register(&refuser);
    window->slept = sleep_through(sleep_platform(), options.sleep, &why);
    syscore_unregister(&refuser);
    test_step(t, window->slept ? "awake again" : "still awake");
    if (!window->slept)
        test_error(t, "the machine did not sleep: %s", why.data);
}

static void add_span(struct text *list, struct span span)
{
    text_add(list, "%s%#lx+%#lx", list->length ? "," : "", span.start, span.size);
}

void window_close(const struct window *window, const struct test *t, const struct watch *watch)
{
    const struct damage_list *stray = &window->damage.by_trace;
    struct text changes = TEXT(TEST_TEXT_MAX), buffers = TEXT(LOG_LINE_MAX);
    struct text strays = TEXT(LOG_LINE_MAX);

    text_add_damage(&changes, &window->in_sleep.unexplained);
    if (changes.length)
        log_finding("firmware changed memory during the sleep: %s", changes.data);

    for (size_t i = 0; i < watch->buffer_count; i++)
        add_span(&buffers, watch->buffers[i]);
    for (size_t i = 0; i < MIN(stray->count, (size_t)DAMAGE_LISTED_MAX); i++)
        add_span(&strays, stray->pages[i].span);
    if (stray->count > DAMAGE_LISTED_MAX)
        text_add(&strays, ",more");
    log_note("window: test=%s wake=%u%s from=%#lx to=%#lx buffer=%s stray=%s traced=%d",
             t->definition->name, sleep_count(), window->slept ? "" : " slept=0", window->start_tsc,
             read_tsc(), buffers.length ? buffers.data : "none",
             strays.length ? strays.data : "none", window->traced);
}
