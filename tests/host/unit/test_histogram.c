// Built with: tests/sched/histogram.c
#include "tests/host/unit/unit.h"
#include "tests/sched/histogram.h"

static struct histogram histogram;

UNIT_TEST(time_ranks_before_count_and_count_breaks_a_tie)
{
    struct histogram_row row;

    for (int i = 0; i < 9; i++)
        histogram_add(&histogram, 1, "often", 1);
    histogram_add(&histogram, 2, "long", 100);
    histogram_add(&histogram, 3, "untimed", 0);
    histogram_add(&histogram, 4, "untimed twice", 0);
    histogram_add(&histogram, 4, "renamed", 0);
    for (const char *const *name =
             (const char *[]){"long", "often", "untimed twice", "untimed", NULL};
         *name; name++) {
        assert_true(histogram_take_costliest(&histogram, &row));
        assert_string_equal(row.name, *name);
    }
    assert_false(histogram_take_costliest(&histogram, &row));
    assert_int_equal(histogram_drain(&histogram).count, 0);
}

static void compare_with_plain_sums(uint64_t seed, size_t keys)
{
    static struct histogram_row plain[2 * HISTOGRAM_ROWS];
    uint64_t count = 10 * keys, total_ns = 0, previous_ns = UINT64_MAX;
    struct histogram_row row;

    for (size_t key = 0; key < keys; key++)
        plain[key] = (struct histogram_row){0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t key = random_below(&seed, keys), ns = random_below(&seed, 1000);

        histogram_add(&histogram, key * PAGE_SIZE, NULL, ns);
        plain[key].count++;
        plain[key].total_ns += ns;
        plain[key].max_ns = MAX(plain[key].max_ns, ns);
        total_ns += ns;
    }
    assert_int_equal(histogram.overflow.count > 0, keys > HISTOGRAM_ROWS);
    for (int taken = 0; taken < 100 && histogram_take_costliest(&histogram, &row); taken++) {
        assert_int_equal(row.count, plain[row.key / PAGE_SIZE].count);
        assert_int_equal(row.total_ns, plain[row.key / PAGE_SIZE].total_ns);
        assert_int_equal(row.max_ns, plain[row.key / PAGE_SIZE].max_ns);
        assert_true(row.total_ns <= previous_ns);
        previous_ns = row.total_ns;
        count -= row.count;
        total_ns -= row.total_ns;
    }
    row = histogram_drain(&histogram);
    assert_int_equal(row.count, count);
    assert_int_equal(row.total_ns, total_ns);
}

UNIT_TEST(rows_are_exact_and_nothing_is_lost_even_when_full)
{
    static const size_t keys[] = {1, 50, HISTOGRAM_KEYS_MAX, 2 * (size_t)HISTOGRAM_ROWS, 7};

    for (uint64_t seed = 0; seed < 20; seed++)
        compare_with_plain_sums(seed, keys[seed % ARRAY_SIZE(keys)]);
}
