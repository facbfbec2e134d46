// Built with: kernel/power/hibernation_image.c drivers/clock/reset_mark.c kernel/mm/memory_map.c
// Built with: kernel/record/record.c kernel/lib/slice.c kernel/lib/text.c
#include "drivers/clock/reset_mark.h"
#include "kernel/lib/random.h"
#include "kernel/power/hibernation_image.h"
#include "tests/host/unit/unit.h"

#include <string.h>

enum { PAGES = 64, SECONDS_PER_DAY = 86400 };
#define ROOM (HIBERNATION_IMAGE_HEADER_SIZE + PAGES * PAGE_SIZE)

static _Alignas(struct hibernation_image) char storage[ROOM];
static struct hibernation_image *const image = (struct hibernation_image *)storage;
static char memory[PAGES * PAGE_SIZE];
static struct memory_map left_out;
static const struct hibernation_origin origin = {.kernel = 1, .machine = 2};

/* Of all `memory` but a few ranges, which may overlap and are in no order. */
static void take_image(uint64_t *random)
{
    for (size_t i = 0; i < sizeof(memory); i++)
        memory[i] = (char)random_next(random);
    left_out.count = 0;
    for (uint64_t n = random_below(random, 6); n; n--)
        memory_map_add(&left_out, random_below(random, PAGES) * PAGE_SIZE,
                       random_below(random, 8) * PAGE_SIZE, MEMORY_KERNEL);
    hibernation_image_begin(image, ROOM);
    assert_true(hibernation_image_list(image, 0, sizeof(memory), &left_out));
    hibernation_image_fill(image, memory);
    assert_false(hibernation_image_header_whole(image, ROOM));
    image->origin = origin;
    hibernation_image_seal(image);
}

static bool would_be_restored(void)
{
    return hibernation_image_header_whole(image, ROOM) && !hibernation_image_refusal(image, origin);
}

UNIT_TEST(an_image_holds_each_page_that_is_not_left_out_once)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        const char *data = hibernation_image_data(image);
        unsigned copies[PAGES] = {0};
        uint64_t random = seed;

        take_image(&random);
        assert_true(would_be_restored());
        for (struct hibernation_run *run = image->runs; run < image->runs + image->run_count;
             run++) {
            assert_memory_equal(data, memory + run->start, run->size);
            data += run->size;
            for (phys_t page = run->start; page < run->start + run->size; page += PAGE_SIZE)
                copies[page / PAGE_SIZE]++;
        }
        for (size_t page = 0; page < PAGES; page++)
            assert_int_equal(copies[page],
                             memory_map_type_at(&left_out, page * PAGE_SIZE) == MEMORY_HOLE);
    }
}

static void assert_flip_is_refused(char *byte, unsigned bit)
{
    *byte = (char)(*byte ^ 1 << bit);
    assert_false(would_be_restored());
    *byte = (char)(*byte ^ 1 << bit);
}

UNIT_TEST(no_flipped_bit_is_restored)
{
    uint64_t random = 1;
    char *data = hibernation_image_data(image);

    take_image(&random);
    for (size_t i = 0; i < offsetof(struct hibernation_image, runs[1]); i++)
        assert_flip_is_refused(storage + i, i % 8);
    for (unsigned n = 0; n < 200; n++)
        assert_flip_is_refused(data + random_below(&random, image->data_size), n % 8);
    assert_flip_is_refused(data + image->data_size - 1, 7);
    assert_true(would_be_restored());
}

UNIT_TEST(an_image_is_for_one_boot_of_one_kernel_on_one_machine)
{
    uint64_t random = 2;

    take_image(&random);
    assert_non_null(
        strstr(hibernation_image_refusal(image, (struct hibernation_origin){9, 2}), "build"));
    assert_non_null(
        strstr(hibernation_image_refusal(image, (struct hibernation_origin){1, 9}), "memory map"));
    assert_false(hibernation_image_header_whole(image, ROOM - 1));
    hibernation_image_erase(image);
    assert_false(would_be_restored());
}

UNIT_TEST(what_does_not_fit_is_refused)
{
    left_out.count = 0;
    hibernation_image_begin(image, ROOM);
    assert_false(hibernation_image_list(image, 0, sizeof(memory) + PAGE_SIZE, &left_out));
    assert_false(hibernation_image_list(image, 4 * GIB, 4 * GIB + PAGE_SIZE, &left_out));
    hibernation_image_begin(image, GIB);
    for (phys_t n = 0; n <= HIBERNATION_IMAGE_RUNS_MAX; n++)
        assert_int_equal(
            hibernation_image_list(image, 2 * n * PAGE_SIZE, (2 * n + 1) * PAGE_SIZE, &left_out),
            n < HIBERNATION_IMAGE_RUNS_MAX);
}

static struct boot_info boot;

/* A letter for each MiB: Free, Boot services, Kernel, ACPI, Reserved, or a hole. */
static uint64_t checksum_of(const char *layout)
{
    static const char letters[] = ".FBKAR";
    static struct memory_map map;

    map.count = 0;
    for (size_t i = 0; layout[i]; i++)
        if (layout[i] != '.')
            memory_map_add(&map, i * MIB, MIB, strchr(letters, layout[i]) - letters);
    return hibernation_machine_checksum(&boot, &map);
}

UNIT_TEST(only_what_firmware_keeps_must_stay_in_place)
{
    static const char *const changed[] = {"FFFFAR.FFR", "FFFFAA.FFF", "FFFFRA.FFF", "FFFAAR.FFF",
                                          "FFFFARFFFF", "FFFFAR.FF",  ".FFFAR.FFF", "FRFFAR.FFF"};
    uint64_t first = checksum_of("FFFFAR.FFF");

    assert_true(checksum_of("KBFBAR.BFK") == first);
    for (size_t i = 0; i < ARRAY_SIZE(changed); i++)
        assert_true(checksum_of(changed[i]) != first);
    boot.framebuffer.pitch++;
    assert_true(checksum_of("FFFFAR.FFF") != first);
}

UNIT_TEST(a_mark_holds_until_the_end_of_the_next_hour)
{
    for (unsigned hours = 0; hours < 31 * 24; hours++) {
        struct mark_date set = {hours / 24 + 1, hours % 24};
        unsigned note = hours % RESET_MARK_NOTES, read;
        uint32_t mark = reset_mark_make(set, note);

        assert_true(mark < SECONDS_PER_DAY && mark % 60);
        for (unsigned later = 0; later < 24; later++) {
            struct mark_date now = {(hours + later) / 24 % 31 + 1, (hours + later) % 24};

            assert_int_equal(reset_mark_read(mark, now, &read), later < 2);
            assert_true(later >= 2 || read == note);
        }
    }
}

UNIT_TEST(few_alarms_pass_for_a_mark_and_none_near_the_time)
{
    unsigned taken = 0, note;

    for (uint32_t alarm = 0; alarm < SECONDS_PER_DAY; alarm++)
        if (reset_mark_read(alarm, (struct mark_date){17, 14}, &note)) {
            assert_in_range(alarm / 3600, 1, 2);
            taken++;
        }
    assert_int_equal(taken, 2 * RESET_MARK_NOTES);
    assert_false(reset_mark_read(reset_mark_make((struct mark_date){16, 14}, 0),
                                 (struct mark_date){17, 14}, &note));
}
