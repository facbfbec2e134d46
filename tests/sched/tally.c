#include "tests/sched/tally.h"

#include "kernel/lib/random.h"

static void merge(struct tally_row *into, const struct tally_row *from)
{
    into->count += from->count;
    into->total_ns += from->total_ns;
    into->max_ns = MAX(into->max_ns, from->max_ns);
}

static struct tally_row *find_row(struct tally *tally, uint64_t key, const char *name)
{
    uint64_t hash = key;
    size_t index = random_below(&hash, TALLY_ROWS);

    for (; tally->rows[index].count; index = (index + 1) % TALLY_ROWS)
        if (tally->rows[index].key == key)
            return &tally->rows[index];
    if (tally->keys == TALLY_KEYS_MAX)
        return &tally->overflow;
    tally->keys++;
    tally->rows[index] = (struct tally_row){.key = key, .name = name};
    return &tally->rows[index];
}

void tally_add(struct tally *tally, uint64_t key, const char *name, uint64_t ns)
{
    merge(find_row(tally, key, name),
          &(struct tally_row){.count = 1, .total_ns = ns, .max_ns = ns});
}

static bool costs_more(const struct tally_row *a, const struct tally_row *b)
{
    return a->total_ns != b->total_ns ? a->total_ns > b->total_ns : a->count > b->count;
}

bool tally_take_costliest(struct tally *tally, struct tally_row *row)
{
    struct tally_row *best = tally->rows;

    for (size_t i = 1; i < TALLY_ROWS; i++)
        if (costs_more(&tally->rows[i], best))
            best = &tally->rows[i];
    *row = *best;
    *best = (struct tally_row){0};
    return row->count;
}

struct tally_row tally_drain(struct tally *tally)
{
    struct tally_row sum = tally->overflow;

    for (size_t i = 0; i < TALLY_ROWS; i++) {
        merge(&sum, &tally->rows[i]);
        tally->rows[i] = (struct tally_row){0};
    }
    tally->overflow = (struct tally_row){0};
    tally->keys = 0;
    return sum;
}
