#include "kernel/log/console.h"

#include "kernel/lib/spinlock.h"
#include "kernel/power/device.h"
#include "kernel/power/sleep.h"
#include "kernel/power/syscore.h"

#define RING_SIZE (256 * KIB)

static struct spinlock lock;
static char ring[RING_SIZE];
static uint64_t written;
static struct console *consoles;
static void (*recorder)(struct slice line);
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

void console_set_recorder(void (*record)(struct slice line))
{
    spin_lock(&lock);
    recorder = record;
    spin_unlock(&lock);
}

void console_write_line(struct slice line)
{
    spin_lock(&lock);
    if (recorder)
        recorder(line);
    for (size_t i = 0; i < line.length; i++)
        ring[written++ % RING_SIZE] = line.data[i];
    ring[written++ % RING_SIZE] = '\n';
    catch_up();
    spin_unlock(&lock);
}

void console_announce(const char *word)
{
    spin_lock(&lock);
    for (struct console *console = consoles; console; console = console->next)
        if (console->announce && !console->lost)
            console->announce(console, word);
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
        if (console->drain && !console->lost)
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

/* The callbacks also run where the power never went, and then the screen lives on. */
static void console_power_lost(void)
{
    for (struct console *console = consoles; console && sleep_count(); console = console->next)
        console->lost = !console->resume;
}

static void console_resume(void)
{
    for (struct console *console = consoles; console; console = console->next)
        if (console->resume)
            console->lost = !console->resume(console);
    suspended = false;
    catch_up();
}

/* Firmware's _WAK may have reset a serial port, or only now have switched it on. */
static void console_resume_again(void)
{
    spin_lock(&lock);
    console_resume();
    spin_unlock(&lock);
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
    static struct device_ops device = {.name = "console", .resume = console_resume_again};

    syscore_register(&ops);
    device_register(&device);
}
