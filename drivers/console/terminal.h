/* Text on a framebuffer, magnified to suit its size. The UEFI loader draws with this too. */
#pragma once

#include "kernel/boot_info.h"

enum { TERMINAL_COLUMNS_MAX = 256, TERMINAL_ROWS_MAX = 128 };

struct terminal {
    struct framebuffer screen;
    volatile uint8_t *pixels;
    size_t scale, columns, rows, column, row;
    bool scrolled;
    /* What is on the screen. Reading a framebuffer is very slow, so scrolling works from this. */
    char cells[TERMINAL_ROWS_MAX][TERMINAL_COLUMNS_MAX];
};

/* The bytes of the framebuffer to map, or 0 if there is none that text fits on. */
size_t terminal_bytes(const struct framebuffer *screen);

/* Clears the screen, which is mapped at `pixels`. */
void terminal_open(struct terminal *terminal, const struct framebuffer *screen, void *pixels);

/* Printable ASCII, or a line feed. */
void terminal_put(struct terminal *terminal, char c);

/* A short word, in letters ten rows high. */
void terminal_banner(struct terminal *terminal, const char *word);
