// Built with: tests/harness/memory/pattern.c
#include <string.h>

#include "kernel/cpu/smp.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "kernel/time/watchdog.h"
#include "tests/harness/memory/pattern.h"
#include "tests/host/unit/unit.h"

struct options options = {.seed = 1};

bool smp_call_all(void (*function)(void *context), void *context)
{
    function(context);
    return true;
}

void watchdog_feed(void)
{
}

static _Alignas(PAGE_SIZE) uint8_t ram[3][PAGE_SIZE];

static phys_t address_of(const uint8_t *page)
{
    return (uintptr_t)page - DIRECT_MAP_BASE;
}

static struct span all_ram(void)
{
    return (struct span){address_of(ram[0]), sizeof(ram)};
}

int unit_before_each(void **state)
{
    (void)state;
    pattern_fill(all_ram(), ALL_STRIPES);
    return 0;
}

UNIT_TEST(every_bit_of_a_page_is_checked)
{
    for (size_t bit = 0; bit < 8 * PAGE_SIZE; bit++) {
        ram[1][bit / 8] ^= 1 << bit % 8;
        assert_int_equal(pattern_find_damage(all_ram(), ALL_STRIPES), address_of(ram[1]));
        ram[1][bit / 8] ^= 1 << bit % 8;
    }
    assert_int_equal(pattern_find_damage(all_ram(), ALL_STRIPES), all_ram().start + sizeof(ram));
}

UNIT_TEST(the_same_change_in_two_words_does_not_cancel)
{
    for (size_t word = 1; word < PAGE_SIZE / 8; word++) {
        pattern_fill(all_ram(), ALL_STRIPES);
        ram[1][0] ^= 1;
        ram[1][8 * word] ^= 1;
        assert_int_equal(pattern_find_damage(all_ram(), ALL_STRIPES), address_of(ram[1]));
    }
}

UNIT_TEST(a_moved_page_and_a_zeroed_one_show)
{
    memcpy(ram[2], ram[0], PAGE_SIZE);
    assert_int_equal(pattern_find_damage(all_ram(), ALL_STRIPES), address_of(ram[2]));
    memset(ram[1], 0, PAGE_SIZE);
    assert_int_equal(pattern_find_damage(all_ram(), ALL_STRIPES), address_of(ram[1]));
}
