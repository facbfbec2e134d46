#include "tests/suspend/soak_plan.h"

#include "kernel/lib/random.h"

enum { REGION_SIZES = 4, MOST_REGIONS = 16, MOST_PER_TABLE = 5 };

/*
 * A reader needs some regions to keep ahead of the trace. In normal mode the sleep also stays this
 * far from a region's end, so that no PMI comes in the stretch that is judged after the wake.
 */
enum { LEAST_NORMAL_REGIONS = 4, NORMAL_END_DISTANCE = 0xa00 };

/* Always draws, so that pinning one choice leaves the others as they were. */
static uint64_t choose(uint64_t *random, uint64_t pinned, uint64_t most)
{
    uint64_t drawn = 1 + random_below(random, most);

    return pinned ? pinned : drawn;
}

static enum soak_mode choose_mode(uint64_t *random, enum soak_mode pinned, unsigned modes)
{
    enum soak_mode drawn;

    do {
        drawn = (enum soak_mode)choose(random, 0, MODE_NORMAL_TOPA);
    } while (!(modes & BIT(drawn)));
    return pinned != MODE_ANY ? pinned : drawn;
}

struct soak_cycle soak_plan(const struct options *pins, uint64_t number, unsigned modes,
                            unsigned cpus)
{
    uint64_t seed = pins->seed, random = random_next(&seed) ^ number;
    struct soak_cycle cycle = {.mode = choose_mode(&random, pins->mode, modes)};

    cycle.region_size = PAGE_SIZE << (choose(&random, pins->region_size, REGION_SIZES) - 1);
    cycle.region_count = choose(&random, pins->regions, MOST_REGIONS);
    cycle.regions_per_table = choose(&random, 0, MOST_PER_TABLE);
    cycle.position = choose(&random, pins->offset, MOST_REGIONS * (PAGE_SIZE << REGION_SIZES));
    cycle.tracers = choose(&random, MIN(pins->tracers, cpus), cpus);
    cycle.linger_ms = pins->jitter ? random_below(&random, pins->awake * 1000 + 1) : 0;

    if (cycle.mode == MODE_OFF)
        cycle.tracers = 0;
    if (cycle.mode == MODE_SNAPSHOT_SINGLE) {
        cycle.region_size = PAGE_SIZE;
        cycle.region_count = 1;
    }
    if (cycle.mode == MODE_NORMAL_TOPA) {
        uint64_t offset = cycle.position % cycle.region_size;

        cycle.region_count = MAX(cycle.region_count, (size_t)LEAST_NORMAL_REGIONS);
        cycle.position -= offset - offset % (cycle.region_size - NORMAL_END_DISTANCE);
    }
    cycle.position = MAX(cycle.position % (cycle.region_size * cycle.region_count), UINT64_C(1));
    return cycle;
}
