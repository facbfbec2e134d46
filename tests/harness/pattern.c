#include "tests/harness/pattern.h"

#include "kernel/lib/random.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "kernel/time/watchdog.h"

/* From one word to the next. Odd in every byte, so that each byte changes. */
#define STEP UINT64_C(0x9d3779b97f4b7d15)
#define WORDS (PAGE_SIZE / sizeof(uint64_t))

static uint64_t first_word(phys_t page)
{
    uint64_t state = options.seed ^ page;

    return random_next(&state);
}

void pattern_of_page(phys_t page, uint64_t *words)
{
    uint64_t word = first_word(page);

#pragma GCC unroll 16
    for (size_t i = 0; i < WORDS; i++, word += STEP)
        words[i] = word;
}

void pattern_fill(phys_t start, uint64_t size)
{
    for (phys_t page = start; page < start + size; page += PAGE_SIZE) {
        pattern_of_page(page, phys_to_virt(page));
        watchdog_feed();
    }
}

bool pattern_intact(phys_t page)
{
    const uint64_t *words = phys_to_virt(page);
    uint64_t word = first_word(page), differences = 0;

#pragma GCC unroll 16
    for (size_t i = 0; i < WORDS; i++, word += STEP)
        differences |= words[i] ^ word;
    return !differences;
}
