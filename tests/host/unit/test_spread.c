// Built with: tests/bench/spread.c -lm
#include <math.h>

#include "tests/bench/spread.h"
#include "tests/host/unit/unit.h"

static struct spread spread_of(const uint64_t *samples, size_t count)
{
    struct spread spread = {0};

    for (size_t i = 0; i < count; i++)
        spread_add(&spread, samples[i]);
    return spread;
}

UNIT_TEST(known_samples)
{
    static const struct {
        uint64_t samples[4], count, mean, deviation;
    } cases[] = {
        {{0}, 0, 0, 0},          {{7}, 1, 7, 0},       {{0, 0}, 2, 0, 0},
        {{5, 5, 5}, 3, 5, 0},    {{1, 3}, 2, 2, 5000}, {{0, 0, 0, 8}, 4, 2, 10000},
        {{2, 4, 6}, 3, 4, 2887},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct spread spread = spread_of(cases[i].samples, cases[i].count);

        assert_int_equal(spread_mean(&spread), cases[i].mean);
        assert_int_equal(spread_deviation(&spread), cases[i].deviation);
    }
}

UNIT_TEST(agrees_with_floating_point)
{
    uint64_t seed = 1, samples[1000];

    for (int trial = 0; trial < 5000; trial++) {
        size_t count = 2 + random_below(&seed, ARRAY_SIZE(samples) - 1);
        uint64_t floor = BIT(random_below(&seed, 40)), width = BIT(random_below(&seed, 40));
        double mean = 0, squares = 0;

        for (size_t i = 0; i < count; i++) {
            samples[i] = floor + random_below(&seed, width);
            mean += (double)samples[i] / (double)count;
        }
        for (size_t i = 0; i < count; i++)
            squares += pow((double)samples[i] - mean, 2);

        struct spread spread = spread_of(samples, count);
        double deviation = 10000 * sqrt(squares / (double)(count - 1) / (double)count) / mean;

        assert_true(fabs((double)spread_mean(&spread) - mean) < 0.6);
        assert_true(fabs((double)spread_deviation(&spread) - deviation) < 0.51);
    }
}
