#include "tests/bench/spread.h"

typedef unsigned __int128 wide_t;

void spread_add(struct spread *spread, uint64_t sample)
{
    spread->count++;
    spread->sum += sample;
    spread->sum_of_squares += (wide_t)sample * sample;
}

uint64_t spread_mean(const struct spread *spread)
{
    return spread->count ? (spread->sum + spread->count / 2) / spread->count : 0;
}

/*
 * The share is sqrt(excess / (count - 1)) / sum, and at most 1. The kernel has neither floating
 * point nor wide division, so the root is found bit by bit, with small sums scaled up first.
 */
uint64_t spread_deviation(const struct spread *spread)
{
    if (spread->count < 2 || !spread->sum)
        return 0;

    wide_t excess = spread->count * spread->sum_of_squares - (wide_t)spread->sum * spread->sum;
    uint64_t sum = spread->sum, root = 0;

    for (; sum < BIT(32); sum *= 2)
        excess *= 4;
    for (uint64_t bit = BIT(49); bit; bit /= 2)
        if ((wide_t)(root | bit) * (root | bit) * (spread->count - 1) <= excess)
            root |= bit;
    return (root * 10000 + sum / 2) / sum;
}
