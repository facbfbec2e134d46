/* Sorting, searching, a dispatch table and recursion: short blocks and hard branches. */
#include "tests/host/emulator/guest/guest.h"

#define CALLED __attribute__((noinline))

enum { ITEMS = 24, OPERATIONS = 4, FIBONACCI_OF = 7 };

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 16;
}

CALLED static void sort(uint32_t *items)
{
    for (unsigned i = 1; i < ITEMS; i++) {
        uint32_t item = items[i];
        unsigned j = i;

        for (; j > 0 && items[j - 1] > item; j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
}

CALLED static unsigned search(const uint32_t *items, uint32_t wanted)
{
    unsigned low = 0, high = ITEMS;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (items[middle] == wanted)
            return middle;
        if (items[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return ITEMS;
}

CALLED static uint32_t fibonacci(uint32_t n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static uint32_t add(uint32_t value)
{
    return value + 7;
}

static uint32_t triple(uint32_t value)
{
    return value * 3;
}

static uint32_t invert(uint32_t value)
{
    return ~value;
}

static uint32_t mix(uint32_t value)
{
    return value ^ value >> 5;
}

uint32_t workload(uint32_t seed, unsigned rounds)
{
    static uint32_t (*const operations[OPERATIONS])(uint32_t) = {add, triple, invert, mix};
    uint32_t items[ITEMS], sum = 0;

    while (rounds--) {
        for (unsigned i = 0; i < ITEMS; i++)
            items[i] = next_random(&seed);
        sort(items);
        for (unsigned i = 0; i < ITEMS; i += 2)
            sum = operations[items[i] % OPERATIONS](sum + search(items, items[i]));
        sum += fibonacci(FIBONACCI_OF);
    }
    return sum;
}
