/* Text on a framebuffer, magnified to suit its size. The UEFI loader draws with this too. */
#pragma once

#include "kernel/boot_info.h"

enum { TERMINAL_COLUMNS_MAX = 256, TERMINAL_ROWS_MAX = 128 };

enum colour { COLOUR_WHITE, COLOUR_GREEN, COLOUR_RED, COLOUR_YELLOW, COLOUR_CYAN };

/* In a text, this makes the rest of the line yellow. */
#define HIGHLIGHT "\1"

struct terminal {
    struct framebuffer screen;
    volatile uint8_t *pixels;
    size_t scale, columns, rows, column, row;
    bool scrolled;
    enum colour colour;
    struct utf8_decoder {
        uint32_t code, bytes_left;
    } decoder;
    /* What is on the screen. Reading a framebuffer is very slow, so scrolling works from this. */
    struct cell {
        uint16_t glyph : 12, colour : 4;
    } cells[TERMINAL_ROWS_MAX][TERMINAL_COLUMNS_MAX];
};

/* The bytes of the framebuffer to map, or 0 if there is none that text fits on. */
size_t terminal_bytes(const struct framebuffer *screen);

/* Clears the screen, which is mapped at `pixels`. */
void terminal_open(struct terminal *terminal, const struct framebuffer *screen, void *pixels);

/* A byte of UTF-8, HIGHLIGHT, a line feed, a carriage return or a backspace, which erases. */
void terminal_put(struct terminal *terminal, char c);

/* A verdict's word in its colour, in letters ten rows high. */
void terminal_banner(struct terminal *terminal, const char *verdict);

/* Replaces all that is shown. Lines break between words. `verdict`, for a banner, may be NULL. */
void terminal_page(struct terminal *terminal, const char *verdict, const char *text);

enum colour verdict_colour(const char *verdict);

/* Takes the next byte. Returns the character that it completes, or 0. */
uint32_t utf8_decode(struct utf8_decoder *decoder, char byte);
