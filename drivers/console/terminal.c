#include "drivers/console/terminal.h"

#include "kernel/lib/string.h"

enum { GLYPH_WIDTH = 8, GLYPH_HEIGHT = 16, PSF1_HEADER_SIZE = 4 };
enum { CAPITAL_TOP = 2, CAPITAL_BOTTOM = 12, SOLID_CELL = 0x7f };

/* Glyphs are magnified for as long as this much text still fits. */
enum { WANTED_COLUMNS = 120, WANTED_ROWS = 32 };

extern const uint8_t screen_font[];

static bool glyph_has_dot(char c, size_t x, size_t y)
{
    return c == SOLID_CELL ||
           screen_font[PSF1_HEADER_SIZE + (size_t)(uint8_t)c * GLYPH_HEIGHT + y] & 0x80 >> x;
}

static void put_pixel(const struct terminal *terminal, size_t x, size_t y, uint32_t colour)
{
    const struct framebuffer *screen = &terminal->screen;
    volatile uint8_t *pixel = terminal->pixels + y * screen->pitch + x * screen->bytes_per_pixel;

    if (screen->bytes_per_pixel == sizeof(colour))
        *(volatile uint32_t *)pixel = colour;
    else
        for (size_t i = 0; i < screen->bytes_per_pixel; i++)
            pixel[i] = colour >> 8 * i;
}

static void set_cell(struct terminal *terminal, size_t row, size_t column, char c)
{
    size_t scale = terminal->scale, width = GLYPH_WIDTH * scale, height = GLYPH_HEIGHT * scale;

    if (terminal->cells[row][column] == c)
        return;
    terminal->cells[row][column] = c;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            put_pixel(terminal, column * width + x, row * height + y,
                      glyph_has_dot(c, x / scale, y / scale) ? terminal->screen.white : 0);
}

/* By half a screen at a time, which redraws far less than by single lines. */
static void scroll(struct terminal *terminal)
{
    size_t rows = terminal->rows, distance = (rows + 1) / 2;

    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < terminal->columns; x++)
            set_cell(terminal, y, x,
                     (char)(y + distance < rows ? terminal->cells[y + distance][x] : ' '));
    terminal->row -= distance;
    terminal->scrolled = true;
}

void terminal_put(struct terminal *terminal, char c)
{
    if (c == '\n' || terminal->column == terminal->columns) {
        terminal->column = 0;
        if (++terminal->row == terminal->rows)
            scroll(terminal);
    }
    if (c != '\n')
        set_cell(terminal, terminal->row, terminal->column++, c);
}

/* A cell is twice as high as it is wide, so two of them make one dot. */
void terminal_banner(struct terminal *terminal, const char *word)
{
    size_t width = MIN(2 * strlen(word) * GLYPH_WIDTH, terminal->columns);

    for (size_t y = CAPITAL_TOP - 1; y <= CAPITAL_BOTTOM; y++) {
        for (size_t x = 0; x < width; x++) {
            bool dot = glyph_has_dot(word[x / 2 / GLYPH_WIDTH], x / 2 % GLYPH_WIDTH, y);

            terminal_put(terminal, dot ? SOLID_CELL : ' ');
        }
        terminal_put(terminal, '\n');
    }
}

size_t terminal_bytes(const struct framebuffer *screen)
{
    bool usable = screen->address && screen->width >= GLYPH_WIDTH &&
                  screen->height >= GLYPH_HEIGHT && screen->bytes_per_pixel &&
                  screen->bytes_per_pixel <= sizeof(screen->white) &&
                  screen->pitch >= (uint64_t)screen->width * screen->bytes_per_pixel;

    return usable ? (size_t)screen->pitch * screen->height : 0;
}

void terminal_open(struct terminal *terminal, const struct framebuffer *screen, void *pixels)
{
    size_t columns = screen->width / GLYPH_WIDTH, rows = screen->height / GLYPH_HEIGHT;

    terminal->screen = *screen;
    terminal->pixels = memset(pixels, 0, terminal_bytes(screen));
    terminal->scale = MAX(MIN(columns / WANTED_COLUMNS, rows / WANTED_ROWS), 1);
    terminal->columns = MIN(columns / terminal->scale, (size_t)TERMINAL_COLUMNS_MAX);
    terminal->rows = MIN(rows / terminal->scale, (size_t)TERMINAL_ROWS_MAX);
    terminal->column = terminal->row = 0;
    terminal->scrolled = false;
    memset(terminal->cells, ' ', sizeof(terminal->cells));
}
