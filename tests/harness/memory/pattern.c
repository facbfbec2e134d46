#include "tests/harness/memory/pattern.h"

#include "kernel/cpu/smp.h"
#include "kernel/lib/random.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "kernel/time/watchdog.h"

/* From one word to the next. Odd in every byte, so that each byte changes. */
#define STEP UINT64_C(0x9d3779b97f4b7d15)
#define WORDS (PAGE_SIZE / sizeof(uint64_t))

/* What a CPU takes at a time, and what all do between two looks at their interrupts. */
#define PIECE (2 * MIB)
#define ROUND (256 * MIB)

static uint64_t first_word(phys_t page)
{
    uint64_t state = options.seed ^ page;

    return random_next(&state);
}

WITHIN_ONE_PAGE void pattern_of_page(phys_t page, uint64_t *words)
{
    uint64_t word = first_word(page);

#pragma GCC unroll 16
    for (size_t i = 0; i < WORDS; i++, word += STEP)
        words[i] = word;
}

static bool fill_page(phys_t page)
{
    pattern_of_page(page, phys_to_virt(page));
    return true;
}

static WITHIN_ONE_PAGE bool page_is_intact(phys_t page)
{
    const uint64_t *words = phys_to_virt(page);
    uint64_t word = first_word(page), differences = 0;

#pragma GCC unroll 32
    for (size_t i = 0; i < WORDS; i++, word += STEP)
        differences |= words[i] ^ word;
    return !differences;
}

struct sweep {
    bool (*visit)(phys_t page);
    phys_t next, end;
    phys_t first_refused;
};

/* Each CPU takes the next piece, until none is left. */
static void sweep_pieces(void *context)
{
    struct sweep *sweep = context;
    phys_t page;

    while ((page = __atomic_fetch_add(&sweep->next, PIECE, __ATOMIC_RELAXED)) < sweep->end)
        for (phys_t end = MIN(page + PIECE, sweep->end); page < end; page += PAGE_SIZE)
            if (!sweep->visit(page)) {
                phys_t first = load_acquire(sweep->first_refused);

                while (page < first &&
                       !__atomic_compare_exchange_n(&sweep->first_refused, &first, page, false,
                                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                    cpu_relax();
                return;
            }
}

/* Returns the first page for which `visit` gives false, or `end`. */
static phys_t sweep_range(phys_t start, phys_t end, bool (*visit)(phys_t page))
{
    for (; start < end; start += ROUND) {
        struct sweep sweep = {visit, start, MIN(start + ROUND, end), .first_refused = end};

        /* A CPU that does not answer takes no piece, so the others do its share. */
        if (sweep.end - start > PIECE && irq_enabled())
            smp_call_all(sweep_pieces, &sweep);
        else
            sweep_pieces(&sweep);
        watchdog_feed();
        if (sweep.first_refused < end)
            return sweep.first_refused;
    }
    return end;
}

void pattern_fill(phys_t start, uint64_t size)
{
    sweep_range(start, start + size, fill_page);
}

phys_t pattern_find_damage(phys_t start, phys_t end)
{
    return sweep_range(start, end, page_is_intact);
}
