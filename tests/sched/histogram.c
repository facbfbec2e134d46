#include "tests/sched/histogram.h"

#include "kernel/lib/random.h"

static void merge(struct histogram_row *into, const struct histogram_row *from)
{
    into->count += from->count;
    into->total_ns += from->total_ns;
    into->max_ns = MAX(into->max_ns, from->max_ns);
}

static struct histogram_row *find_row(struct histogram *histogram, uint64_t key, const char *name)
{
    uint64_t hash = key;
    size_t index = random_below(&hash, HISTOGRAM_ROWS);

    for (; histogram->rows[index].count; index = (index + 1) % HISTOGRAM_ROWS)
        if (histogram->rows[index].key == key)
            return &histogram->rows[index];
    if (histogram->keys == HISTOGRAM_KEYS_MAX)
        return &histogram->overflow;
    histogram->keys++;
    histogram->rows[index] = (struct histogram_row){.key = key, .name = name};
    return &histogram->rows[index];
}

void histogram_add(struct histogram *histogram, uint64_t key, const char *name, uint64_t ns)
{
    merge(find_row(histogram, key, name),
          &(struct histogram_row){.count = 1, .total_ns = ns, .max_ns = ns});
}

static bool costs_more(const struct histogram_row *a, const struct histogram_row *b)
{
    return a->total_ns != b->total_ns ? a->total_ns > b->total_ns : a->count > b->count;
}

bool histogram_take_costliest(struct histogram *histogram, struct histogram_row *row)
{
    struct histogram_row *best = histogram->rows;

    for (size_t i = 1; i < HISTOGRAM_ROWS; i++)
        if (costs_more(&histogram->rows[i], best))
            best = &histogram->rows[i];
    *row = *best;
    *best = (struct histogram_row){0};
    return row->count;
}

struct histogram_row histogram_drain(struct histogram *histogram)
{
    struct histogram_row sum = histogram->overflow;

    for (size_t i = 0; i < HISTOGRAM_ROWS; i++) {
        merge(&sum, &histogram->rows[i]);
        histogram->rows[i] = (struct histogram_row){0};
    }
    histogram->overflow = (struct histogram_row){0};
    histogram->keys = 0;
    return sum;
}
