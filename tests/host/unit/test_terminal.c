// Built with: drivers/console/terminal.c
/* Text on framebuffers of odd sizes, pitches and pixel formats. */
#include <stdlib.h>
#include <string.h>

#include "drivers/console/terminal.h"
#include "tests/host/unit/unit.h"

/* Only "A" has a dot, at its top left. */
const uint8_t screen_font[4 + 256 * 16] = {[4 + 'A' * 16] = 0x80};

static struct terminal terminal;

static void put_text(const char *text)
{
    while (*text)
        terminal_put(&terminal, *text++);
}

UNIT_TEST(a_dot_lands_where_pitch_and_format_put_it_even_after_scrolling)
{
    static const uint32_t whites[] = {0, 0xff, 0x7fff, 0xffffff, 0x3fffffff};

    for (uint64_t seed = 1; seed <= 24; seed++) {
        uint64_t random = seed;
        uint32_t depth = 1 + seed % 4, width = 16 + random_below(&random, 500);
        struct framebuffer screen = {1,
                                     width,
                                     48 + random_below(&random, 200),
                                     (width + random_below(&random, 99)) * depth,
                                     depth,
                                     whites[depth]};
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

UNIT_TEST(letters_grow_with_the_panel)
{
    static const uint32_t panels[][3] = {{1024, 768, 1}, {1920, 1080, 2}, {3840, 2160, 4}};

    for (size_t i = 0; i < ARRAY_SIZE(panels); i++) {
        struct framebuffer screen = {1, panels[i][0], panels[i][1], panels[i][0], 1, 0xff};
        void *pixels = malloc(terminal_bytes(&screen));

        terminal_open(&terminal, &screen, pixels);
        assert_int_equal(terminal.scale, panels[i][2]);
        free(pixels);
    }
}

UNIT_TEST(a_framebuffer_that_cannot_be_right_is_not_used)
{
    static const struct framebuffer screens[] = {
        {0, 800, 600, 3200, 4, 1}, {1, 800, 600, 800, 4, 1}, {1, 800, 600, 6400, 8, 1},
        {1, 800, 600, 3200, 0, 1}, {1, 800, 15, 3200, 4, 1},
    };

    for (size_t i = 0; i < ARRAY_SIZE(screens); i++)
        assert_int_equal(terminal_bytes(&screens[i]), 0);
}
