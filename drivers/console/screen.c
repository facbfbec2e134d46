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

static struct console screen = {.put = screen_put, .announce = screen_announce};

void screen_show_page(const char *text)
{
    if (terminal.pixels && !screen.lost)
        terminal_page(&terminal, NULL, text);
}

void screen_add_text(const char *text)
{
    while (terminal.pixels && !screen.lost && *text)
        terminal_put(&terminal, *text++);
}

void screen_console_add(const struct framebuffer *framebuffer)
{
    size_t size = terminal_bytes(framebuffer);

    if (!size)
        return;
    terminal_open(&terminal, framebuffer, map_device(framebuffer->address, size, WRITE_COMBINING));
    console_register(&screen);
}
