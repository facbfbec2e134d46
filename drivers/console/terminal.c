#include "drivers/console/terminal.h"

#include "kernel/lib/string.h"

enum { GLYPH_WIDTH = 8, GLYPH_HEIGHT = 16, CAPITAL_TOP = 2, CAPITAL_HEIGHT = 10 };
enum { WRAP_INDENT = 2, FULL_BANNER = 2 };

/* A glyph that the font does not have. Its two lowest bits say which halves of it are filled. */
enum { BLOCK_GLYPH = 0xffc, UPPER_HALF = 1, LOWER_HALF = 2 };

/* PSF version 1: a header, 256 or 512 glyphs, and for each glyph a list of its characters. */
enum { PSF_MODE = 2, PSF_HEADER_SIZE = 4, PSF_512_GLYPHS = 1, PSF_HAS_LISTS = 2 };
enum { PSF_LIST_END = 0xffff };

/* Glyphs are magnified for as long as this much text still fits. */
enum { WANTED_COLUMNS = 120, WANTED_ROWS = 32 };

extern const uint8_t screen_font[];

static const struct cell blank = {' ', COLOUR_WHITE};

static unsigned glyph_of(uint32_t code)
{
    size_t glyphs = screen_font[PSF_MODE] & PSF_512_GLYPHS ? 512 : 256;
    const uint8_t *entry = &screen_font[PSF_HEADER_SIZE + glyphs * GLYPH_HEIGHT];

    if (code <= '~')
        return code;
    for (size_t glyph = 0; screen_font[PSF_MODE] & PSF_HAS_LISTS && glyph < glyphs; entry += 2) {
        uint32_t listed = entry[0] | entry[1] << 8;

        if (listed == PSF_LIST_END)
            glyph++;
        else if (listed == code)
            return glyph;
    }
    return '?';
}

static bool glyph_has_dot(size_t glyph, size_t x, size_t y)
{
    if (glyph >= BLOCK_GLYPH)
        return glyph & (y < GLYPH_HEIGHT / 2 ? UPPER_HALF : LOWER_HALF);
    return screen_font[PSF_HEADER_SIZE + glyph * GLYPH_HEIGHT + y] & 0x80 >> x;
}

static uint32_t pixel_of(const struct framebuffer *screen, enum colour colour)
{
    return (uint32_t[]){
        [COLOUR_WHITE] = screen->white,
        [COLOUR_GREEN] = screen->green,
        [COLOUR_RED] = screen->red,
        [COLOUR_YELLOW] = screen->red | screen->green,
        [COLOUR_CYAN] = screen->white & ~screen->red,
    }[colour];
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

static void set_cell(struct terminal *terminal, size_t row, size_t column, struct cell cell)
{
    size_t scale = terminal->scale, width = GLYPH_WIDTH * scale, height = GLYPH_HEIGHT * scale;
    uint32_t ink = pixel_of(&terminal->screen, cell.colour);

    if (memcmp(&terminal->cells[row][column], &cell, sizeof(cell)) == 0)
        return;
    terminal->cells[row][column] = cell;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            put_pixel(terminal, column * width + x, row * height + y,
                      glyph_has_dot(cell.glyph, x / scale, y / scale) ? ink : 0);
}

static void scroll(struct terminal *terminal, size_t distance)
{
    for (size_t y = 0; y < terminal->rows; y++)
        for (size_t x = 0; x < terminal->columns; x++)
            set_cell(terminal, y, x,
                     y + distance < terminal->rows ? terminal->cells[y + distance][x] : blank);
    terminal->row -= MIN(distance, terminal->row);
}

static void next_row(struct terminal *terminal)
{
    terminal->column = 0;
    if (++terminal->row < terminal->rows)
        return;
    scroll(terminal, (terminal->rows + 1) / 2); /* this redraws far less than single lines would */
    terminal->scrolled = true;
}

static void put_glyph(struct terminal *terminal, unsigned glyph)
{
    if (terminal->column == terminal->columns)
        next_row(terminal);
    set_cell(terminal, terminal->row, terminal->column++,
             glyph == ' ' ? blank : (struct cell){glyph, terminal->colour});
}

static void erase_glyph(struct terminal *terminal)
{
    if (!terminal->column && terminal->row) {
        terminal->row--;
        terminal->column = terminal->columns;
    }
    if (terminal->column)
        set_cell(terminal, terminal->row, --terminal->column, blank);
}

uint32_t utf8_decode(struct utf8_decoder *decoder, char byte)
{
    unsigned leading_ones = __builtin_clz(~((uint32_t)(uint8_t)byte << 24));

    if (leading_ones != 1)
        *decoder = (struct utf8_decoder){byte & 0x7f >> leading_ones, MAX(leading_ones, 1U) - 1};
    else if (decoder->bytes_left)
        *decoder =
            (struct utf8_decoder){decoder->code << 6 | (byte & 0x3f), decoder->bytes_left - 1};
    else
        return '?';
    return decoder->bytes_left ? 0 : decoder->code;
}

void terminal_put(struct terminal *terminal, char c)
{
    uint32_t code = utf8_decode(&terminal->decoder, c);

    if (code == '\n') {
        terminal->colour = COLOUR_WHITE;
        next_row(terminal);
    } else if (code == '\r') {
        terminal->column = 0;
    } else if (code == '\b') {
        erase_glyph(terminal);
    } else if (c == *HIGHLIGHT) {
        terminal->colour = COLOUR_YELLOW;
    } else if (code) {
        put_glyph(terminal, glyph_of(code));
    }
}

enum colour verdict_colour(const char *verdict)
{
    return strcmp(verdict, "PASS") == 0   ? COLOUR_GREEN
           : strcmp(verdict, "FAIL") == 0 ? COLOUR_RED
           : strcmp(verdict, "SKIP") == 0 ? COLOUR_CYAN
                                          : COLOUR_YELLOW;
}

/* Half a cell is a square. A dot is `size` squares wide and high, and an empty row follows. */
static void put_banner(struct terminal *terminal, const char *verdict, size_t size)
{
    size_t width = MIN(size * strlen(verdict) * GLYPH_WIDTH, terminal->columns);

    for (size_t y = 0; y < size * CAPITAL_HEIGHT; y += 2) {
        terminal->colour = verdict_colour(verdict);
        for (size_t x = 0; x < width; x++) {
            size_t letter = (uint8_t)verdict[x / size / GLYPH_WIDTH];
            size_t column = x / size % GLYPH_WIDTH;
            unsigned halves =
                (glyph_has_dot(letter, column, CAPITAL_TOP + y / size) ? UPPER_HALF : 0) |
                (glyph_has_dot(letter, column, CAPITAL_TOP + (y + 1) / size) ? LOWER_HALF : 0);

            put_glyph(terminal, halves ? BLOCK_GLYPH | halves : ' ');
        }
        terminal_put(terminal, '\n');
    }
    terminal_put(terminal, '\n');
}

void terminal_banner(struct terminal *terminal, const char *verdict)
{
    terminal_put(terminal, '\n');
    put_banner(terminal, verdict, FULL_BANNER);
}

static void clear(struct terminal *terminal)
{
    scroll(terminal, terminal->rows);
    terminal->column = 0;
    terminal->colour = COLOUR_WHITE;
    terminal->scrolled = false;
}

static void put_wrapped(struct terminal *terminal, const char *text)
{
    for (; *text; text++) {
        size_t word = *text == ' ' ? strcspn(text + 1, " \n") : 0;

        if (word && terminal->column + 1 + word > terminal->columns &&
            WRAP_INDENT + word <= terminal->columns) {
            next_row(terminal);
            terminal->column = WRAP_INDENT;
        } else {
            terminal_put(terminal, *text);
        }
    }
}

void terminal_page(struct terminal *terminal, const char *verdict, const char *text)
{
    /* The banner shrinks until the text fits below it, in the end to a plain word. */
    for (size_t size = verdict ? FULL_BANNER : 0; size; size--) {
        clear(terminal);
        put_banner(terminal, verdict, size);
        put_wrapped(terminal, text);
        if (!terminal->scrolled)
            return;
    }
    clear(terminal);
    if (verdict) {
        terminal->colour = verdict_colour(verdict);
        put_wrapped(terminal, verdict);
        terminal_put(terminal, '\n');
    }
    put_wrapped(terminal, text);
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
    terminal->colour = COLOUR_WHITE;
    for (size_t y = 0; y < terminal->rows; y++)
        for (size_t x = 0; x < terminal->columns; x++)
            terminal->cells[y][x] = blank;
}
