#include "drivers/console/screen.h"

#include "kernel/lib/string.h"
#include "kernel/log/console.h"
#include "kernel/mm/paging.h"

enum { GLYPH_WIDTH = 8, GLYPH_HEIGHT = 16, PSF1_HEADER_SIZE = 4 };
enum { MAX_COLUMNS = 256, MAX_ROWS = 128 };

/* Glyphs are magnified for as long as this much text still fits. */
enum { WANTED_COLUMNS = 120, WANTED_ROWS = 32 };

extern const uint8_t screen_font[];

static struct framebuffer screen;
static volatile uint8_t *pixels;
static size_t scale, columns, rows, column, row;

/* What is on the screen. Reading a framebuffer is very slow, so scrolling works from this. */
static char cells[MAX_ROWS][MAX_COLUMNS];

static void put_pixel(size_t x, size_t y, uint32_t colour)
{
    volatile uint8_t *pixel = pixels + y * screen.pitch + x * screen.bytes_per_pixel;

    if (screen.bytes_per_pixel == sizeof(colour))
        *(volatile uint32_t *)pixel = colour;
    else
        for (size_t i = 0; i < screen.bytes_per_pixel; i++)
            pixel[i] = colour >> 8 * i;
}

static void set_cell(size_t at_row, size_t at_column, char c)
{
    const uint8_t *glyph = screen_font + PSF1_HEADER_SIZE + (size_t)c * GLYPH_HEIGHT;
    size_t width = GLYPH_WIDTH * scale, height = GLYPH_HEIGHT * scale;

    if (cells[at_row][at_column] == c)
        return;
    cells[at_row][at_column] = c;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            put_pixel(at_column * width + x, at_row * height + y,
                      glyph[y / scale] & 0x80 >> x / scale ? screen.white : 0);
}

/* By half a screen at a time, which redraws far less than by single lines. */
static void scroll(void)
{
    size_t distance = (rows + 1) / 2;

    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < columns; x++)
            set_cell(y, x, (char)(y + distance < rows ? cells[y + distance][x] : ' '));
    row -= distance;
}

static void screen_put(struct console *console, char c)
{
    (void)console;
    if (c == '\n' || column == columns) {
        column = 0;
        if (++row == rows)
            scroll();
    }
    if (c != '\n')
        set_cell(row, column++, c);
}

void screen_console_add(const struct framebuffer *framebuffer)
{
    static struct console console = {.put = screen_put};
    size_t all_columns = framebuffer->width / GLYPH_WIDTH;
    size_t all_rows = framebuffer->height / GLYPH_HEIGHT;
    size_t size = (size_t)framebuffer->pitch * framebuffer->height;

    if (!framebuffer->address || !all_columns || !all_rows)
        return;
    screen = *framebuffer;
    scale = MAX(MIN(all_columns / WANTED_COLUMNS, all_rows / WANTED_ROWS), 1);
    columns = MIN(all_columns / scale, (size_t)MAX_COLUMNS);
    rows = MIN(all_rows / scale, (size_t)MAX_ROWS);
    pixels = memset(map_device(screen.address, size, WRITE_COMBINING), 0, size);
    memset(cells, ' ', sizeof(cells));
    console_register(&console);
}
