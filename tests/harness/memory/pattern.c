#include "tests/harness/memory/pattern.h"

#include "kernel/cpu/smp.h"
#include "kernel/lib/random.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "kernel/time/watchdog.h"

#define WORDS (PAGE_SIZE / sizeof(uint64_t))

/* How many stripes the CPUs sweep between two looks at their interrupts. */
enum { STRIPES_A_ROUND = 1024 };

/* Less is not worth calling the other CPUs for. */
enum { LEAST_SHARED_STRIPES = 8 };

static uint64_t first_word(phys_t page)
{
    uint64_t state = options.seed ^ page;

    return random_next(&state);
}

WITHIN_ONE_PAGE void pattern_of_page(phys_t page, uint64_t *words)
{
    uint64_t word = first_word(page);

#pragma GCC unroll 32
    for (size_t i = 0; i < WORDS; i += 2) {
        words[i] = word;
        words[i + 1] = ~word;
    }
}

static phys_t fill_pages(phys_t page, phys_t end)
{
    for (; page < end; page += PAGE_SIZE)
        pattern_of_page(page, phys_to_virt(page));
    return end;
}

/*
 * QEMU saves every changed register at each load, so it runs four loads in a row much faster than
 * the compiler's order. A longer turn is slower too.
 */
static inline bool page_is_intact(phys_t page)
{
    enum { WORDS_A_TURN = 32 };
    const uint64_t *words = phys_to_virt(page);
    uint64_t word = first_word(page), differences = 0;

    for (const uint64_t *end = words + WORDS; words < end; words += WORDS_A_TURN)
        __asm__(
            ".set .Lat, 0\n"
            ".rept %c[rows]\n"
            ".irp r, r8, r9, r10, r11; mov .Lat(%[words]), %%\\r; .set .Lat, .Lat + 8; .endr\n"
            ".irp r, r8, r10; mov %%\\r, %%rax; xor %[even], %%rax; or %%rax, %[bits]; .endr\n"
            ".irp r, r9, r11; mov %%\\r, %%rax; xor %[odd], %%rax; or %%rax, %[bits]; .endr\n"
            ".endr"
            : [bits] "+&r"(differences)
            : [words] "r"(words), [even] "r"(word), [odd] "r"(~word), [rows] "i"(WORDS_A_TURN / 4)
            : "rax", "r8", "r9", "r10", "r11", "memory");
    return !differences;
}

static WITHIN_ONE_PAGE phys_t check_pages(phys_t page, phys_t end)
{
    while (page < end && page_is_intact(page))
        page += PAGE_SIZE;
    return page;
}

/* Returns the first page that it refuses, or `end`. */
typedef phys_t visitor(phys_t page, phys_t end);

struct sweep {
    visitor *visit;
    phys_t start, end;
    uint64_t step;
    phys_t next, round_end; /* of whole stripes */
    phys_t first_refused;
};

/* Each CPU takes the next stripe, until none is left. */
static void sweep_stripes(void *context)
{
    struct sweep *sweep = context;
    phys_t stripe;

    while ((stripe = __atomic_fetch_add(&sweep->next, sweep->step, __ATOMIC_RELAXED)) <
           sweep->round_end) {
        phys_t page = MAX(stripe, sweep->start), end = MIN(stripe + STRIPE_SIZE, sweep->end);

        page = sweep->visit(page, end);
        if (page >= end)
            continue;

        phys_t first = load_acquire(sweep->first_refused);

        while (page < first &&
               !__atomic_compare_exchange_n(&sweep->first_refused, &first, page, false,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            cpu_relax();
        return;
    }
}

/* Returns the first page that `visit` refuses, or the span's end. */
static phys_t sweep_span(struct span span, struct stripes stripes, visitor *visit)
{
    phys_t end = span.start + span.size;
    uint64_t number = span.start / STRIPE_SIZE, step = stripes.stride * STRIPE_SIZE;
    struct sweep sweep = {visit, span.start, end, step, .first_refused = end};

    number += (stripes.phase + stripes.stride - number % stripes.stride) % stripes.stride;
    sweep.round_end = number * STRIPE_SIZE;
    /* The first round is one stripe, since changed pages mostly come together. */
    for (uint64_t count = 1; sweep.round_end < end && sweep.first_refused == end;
         count = STRIPES_A_ROUND) {
        sweep.next = sweep.round_end;
        sweep.round_end = MIN(sweep.next + count * step, end);
        /* A CPU that does not answer takes no stripe, so the others do its share. */
        if (sweep.round_end - sweep.next > LEAST_SHARED_STRIPES * step && irq_enabled())
            smp_call_all(sweep_stripes, &sweep);
        else
            sweep_stripes(&sweep);
        watchdog_feed();
    }
    return sweep.first_refused;
}

void pattern_fill(struct span span, struct stripes stripes)
{
    sweep_span(span, stripes, fill_pages);
}

phys_t pattern_find_damage(struct span span, struct stripes stripes)
{
    return sweep_span(span, stripes, check_pages);
}
