#include "kernel/log/console.h"

#include "kernel/lib/spinlock.h"
#include "kernel/power/syscore.h"

#define RING_SIZE (256 * KIB)

static struct spinlock lock;
static char ring[RING_SIZE];
static uint64_t written;
static struct console *consoles;
static bool suspended;

static void catch_up(void)
{
    for (struct console *console = consoles; console && !suspended; console = console->next) {
        if (written - console->position > RING_SIZE)
            console->position = written - RING_SIZE;
        while (!console->lost && console->position < written)
            console->put(console, ring[console->position++ % RING_SIZE]);
    }
}

void console_write(const char *text, size_t length)
{
    spin_lock(&lock);
    for (size_t i = 0; i < length; i++)
        ring[written++ % RING_SIZE] = text[i];
    catch_up();
    spin_unlock(&lock);
}

void console_register(struct console *console)
{
    struct console **last = &consoles;

    spin_lock(&lock);
    while (*last)
        last = &(*last)->next;
    *last = console;
    catch_up();
    spin_unlock(&lock);
}

void console_drain(void)
{
    for (struct console *console = consoles; console; console = console->next)
        if (console->drain)
            console->drain(console);
}

bool console_survives_sleep(void)
{
    for (struct console *console = consoles; console; console = console->next)
        if (console->resume)
            return true;
    return false;
}

static bool console_suspend(void)
{
    console_drain();
    suspended = true;
    return true;
}

static void console_power_lost(void)
{
    for (struct console *console = consoles; console; console = console->next)
        console->lost = !console->resume;
}

static void console_resume(void)
{
    for (struct console *console = consoles; console; console = console->next)
        if (console->resume)
            console->resume(console);
    suspended = false;
    catch_up();
}

void console_seize(void)
{
    lock = (struct spinlock){0};
    if (suspended) {
        console_power_lost();
        console_resume();
    }
}

void console_init(void)
{
    static struct syscore_ops ops = {
        .name = "console",
        .suspend = console_suspend,
        .early_restore = console_power_lost,
        .resume = console_resume,
        .shutdown = console_drain,
    };

    syscore_register(&ops);
}
