#include "drivers/console/screen.h"

#include "drivers/console/terminal.h"
#include "kernel/log/console.h"
#include "kernel/mm/paging.h"

static struct terminal terminal;

static void screen_put(struct console *console, char c)
{
    (void)console;
    terminal_put(&terminal, c);
}

static void screen_announce(struct console *console, const char *word)
{
    (void)console;
    terminal_banner(&terminal, word);
}

void screen_console_add(const struct framebuffer *framebuffer)
{
    static struct console console = {.put = screen_put, .announce = screen_announce};
    size_t size = terminal_bytes(framebuffer);

    if (!size)
        return;
    terminal_open(&terminal, framebuffer, map_device(framebuffer->address, size, WRITE_COMBINING));
    console_register(&console);
}
