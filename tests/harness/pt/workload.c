#include "tests/harness/pt/workload.h"

#include "kernel/lib/random.h"

static volatile uint64_t sink;

static void add(uint64_t value)
{
    sink += value;
}

static void mix(uint64_t value)
{
    if (value & 2)
        sink ^= value;
}

void workload_run(uint64_t *random, size_t rounds)
{
    static void (*const volatile steps[])(uint64_t) = {add, mix};

    while (rounds--) {
        uint64_t value = random_next(random);

        steps[value % ARRAY_SIZE(steps)](value);
    }
}
