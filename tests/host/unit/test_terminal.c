// Built with: drivers/console/terminal.c
/* Text on framebuffers of odd sizes, pitches and pixel formats. */
#include <stdlib.h>
#include <string.h>

#include "drivers/console/terminal.h"
#include "tests/host/unit/unit.h"

enum { LISTS = 4 + 256 * 16, U_UMLAUT = 0xfc };

/*
 * "A" is a dot at the top left, "I" a stroke of a capital's height, and the other glyphs are empty.
 * The first glyph's list names U+00FC, and all others none.
 */
const uint8_t screen_font[LISTS + 2 + 256 * 2] = {
    [2] = 2,
    [4 + 'A' * 16] = 0x80,
    [4 + 'I' * 16 + 2 ... 4 + 'I' * 16 + 11] = 0x80,
    [LISTS] = U_UMLAUT,
    [LISTS + 2 ... LISTS + 1 + 256 * 2] = 0xff,
};

static struct terminal terminal;

static void put_text(const char *text)
{
    while (*text)
        terminal_put(&terminal, *text++);
}

static struct framebuffer screen_of(uint32_t width, uint32_t height, uint32_t pitch, uint32_t depth)
{
    return (struct framebuffer){
        .address = 1,
        .width = width,
        .height = height,
        .pitch = pitch,
        .bytes_per_pixel = depth,
        .white = UINT32_MAX >> (34 - 8 * depth) % 32,
    };
}

UNIT_TEST(a_dot_lands_where_pitch_and_format_put_it_even_after_scrolling)
{
    for (uint64_t seed = 1; seed <= 24; seed++) {
        uint64_t random = seed;
        uint32_t depth = 1 + seed % 4, width = 16 + random_below(&random, 500);
        uint32_t height = 48 + random_below(&random, 200), gap = random_below(&random, 99);
        struct framebuffer screen = screen_of(width, height, (width + gap) * depth, depth);
        size_t size = terminal_bytes(&screen);
        uint8_t *pixels = memset(malloc(size), 0x55, size), *expected = calloc(1, size);

        terminal_open(&terminal, &screen, pixels);
        terminal_banner(&terminal, "AAAAA");
        for (size_t i = 0; i < 2 * terminal.rows; i++)
            put_text("\n");
        put_text(" A");
        memcpy(expected + terminal.row * 16 * screen.pitch + (size_t)8 * depth, &screen.white,
               depth);
        assert_memory_equal(pixels, expected, size);
        free(pixels);
        free(expected);
    }
}

static const char *row_text(size_t row)
{
    static char text[TERMINAL_COLUMNS_MAX + 1];

    for (size_t x = 0; x < terminal.columns; x++)
        text[x] = (char)(terminal.cells[row][x].glyph ?: '*');
    text[terminal.columns] = '\0';
    return text;
}

UNIT_TEST(a_page_breaks_between_words_and_can_be_edited_across_a_line_end)
{
    static uint32_t pixels[10 * 8 * 5 * 16];
    struct framebuffer screen = screen_of(10 * 8, 5 * 16, 10 * 8 * 4, 4);

    screen.red = 0xff0000;
    terminal_open(&terminal, &screen, pixels);
    terminal_page(&terminal, "FAIL", "B\xc3\xbcro \xe2\x82\xac\x80 " HIGHLIGHT "wrapped\n");
    put_text("0123456789ab\b\b\bX\rY");
    assert_string_equal(row_text(0), "FAIL      "); /* the banner had no room */
    assert_string_equal(row_text(1), "B*ro ??   ");
    assert_string_equal(row_text(2), "  wrapped ");
    assert_string_equal(row_text(3), "Y12345678X");
    assert_string_equal(row_text(4), "          ");
    assert_int_equal(pixels[8], screen.red); /* the dot of FAIL's "A" */
    assert_int_equal(terminal.cells[2][2].colour, COLOUR_YELLOW);
    assert_int_equal(terminal.cells[3][2].colour, COLOUR_WHITE);
}

UNIT_TEST(the_banner_shrinks_as_the_page_grows_and_no_line_is_lost)
{
    enum { WIDTH = 16 * 8, ROWS = 33 };
    static const size_t lines_and_height[][2] = {
        {1, 160}, {21, 160}, {22, 80}, {26, 80}, {27, 10}, {31, 10},
    };
    static uint32_t pixels[ROWS * 16][WIDTH];
    struct framebuffer screen = screen_of(WIDTH, ROWS * 16, sizeof(pixels[0]), 4);

    screen.red = 0xff0000;
    screen.green = 0x00ff00;
    for (size_t i = 0; i < ARRAY_SIZE(lines_and_height); i++) {
        size_t lines = lines_and_height[i][0], height = 0, lines_shown = 0;
        char text[2 * ROWS] = "";

        for (size_t line = 0; line < lines; line++)
            text[2 * line] = 'A', text[2 * line + 1] = '\n';
        terminal_open(&terminal, &screen, pixels);
        terminal_page(&terminal, "I", text);
        for (size_t y = 0; y < ARRAY_SIZE(pixels); y++) {
            height += pixels[y][0] == (screen.red | screen.green);
            lines_shown += pixels[y][0] == screen.white;
        }
        assert_int_equal(height, lines_and_height[i][1]);
        assert_int_equal(lines_shown, lines);
    }
}

UNIT_TEST(letters_grow_with_the_panel)
{
    static const uint32_t panels[][3] = {{1024, 768, 1}, {1920, 1080, 2}, {3840, 2160, 4}};

    for (size_t i = 0; i < ARRAY_SIZE(panels); i++) {
        struct framebuffer screen = screen_of(panels[i][0], panels[i][1], panels[i][0], 1);
        void *pixels = malloc(terminal_bytes(&screen));

        terminal_open(&terminal, &screen, pixels);
        assert_int_equal(terminal.scale, panels[i][2]);
        free(pixels);
    }
}

UNIT_TEST(a_framebuffer_that_cannot_be_right_is_not_used)
{
    struct framebuffer screens[] = {
        screen_of(800, 600, 3200, 4), screen_of(800, 600, 800, 4), screen_of(800, 600, 6400, 8),
        screen_of(800, 600, 3200, 0), screen_of(800, 15, 3200, 4),
    };

    screens[0].address = 0;
    for (size_t i = 0; i < ARRAY_SIZE(screens); i++)
        assert_int_equal(terminal_bytes(&screens[i]), 0);
}
