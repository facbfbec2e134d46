#include "kernel/log/console.h"

#include "kernel/lib/spinlock.h"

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

bool console_suspend(void)
{
    console_drain();
    suspended = true;
    return true;
}

void console_lose_power(void)
{
    for (struct console *console = consoles; console; console = console->next)
        console->lost = !console->resume;
}

void console_resume(void)
{
    spin_lock(&lock);
    for (struct console *console = consoles; console; console = console->next)
        if (console->resume)
            console->lost = !console->resume(console);
    suspended = false;
    catch_up();
    spin_unlock(&lock);
}

bool console_seize(void)
{
    lock = (struct spinlock){0};
    return suspended;
}
