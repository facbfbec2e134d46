// Built with: tests/host/fuzz/fat.c boot/uefi/fat.c $(RECORD_SOURCES) kernel/lib/slice.c
// Built with: kernel/lib/text.c
/* Finding a file's sectors. The system tests do the same on volumes that mtools and OVMF wrote. */
#include <string.h>

#include "boot/uefi/fat.h"
#include "tests/host/fuzz/fuzz.h"
#include "tests/host/unit/unit.h"

enum { START = 2048, TABLE = 8, TABLE_SECTORS = 64, ROOT_SECTORS = 2, CLUSTERS_USED = 4000 };
enum { ROOT = TABLE + 2 * TABLE_SECTORS, FIRST_FREE = 4 };

/* The volume's start, up to its root folder. */
static uint8_t volume[(ROOT + 64) * SECTOR_SIZE];
static uint32_t sectors[CLUSTERS_USED * 8];
static struct marked_file file;

static void put(size_t offset, uint64_t value, size_t size)
{
    memcpy(volume + offset, &value, size);
}

static bool read_volume(uint64_t offset, void *into, size_t size)
{
    return offset + size <= sizeof(volume) && memcpy(into, volume + offset, size);
}

static const char *find(void)
{
    return fat_find_extents((struct fat_volume){START, read_volume}, "LOG     BIN", &file);
}

/* Fills `sectors` with those of a file whose clusters jump once in `run`, and returns their count.
 */
static size_t format(uint64_t random, size_t clusters, uint64_t run)
{
    size_t width = 2 << random_below(&random, 2), per_cluster = 1 << random_below(&random, 4);
    size_t data = width == 2 ? ROOT + ROOT_SECTORS : ROOT, table = (size_t)TABLE * SECTOR_SIZE;
    size_t count = clusters * per_cluster - random_below(&random, per_cluster);
    size_t entry = (ROOT + (width == 2 ? 1 : per_cluster)) * SECTOR_SIZE + 64;

    memset(volume, 0, sizeof(volume));
    put(11, SECTOR_SIZE | per_cluster << 16 | TABLE << 24, 5);
    put(16, 2 | (width == 2 ? ROOT_SECTORS * 16 : 0) << 8, 3);
    put(width == 2 ? 22 : 36, TABLE_SECTORS, 2);
    put(32, data + (width == 2 ? 65524 : 65525) * per_cluster, 4);
    put(44, 2, 4); /* FAT32's root folder has clusters 2 and 3 */
    put(table + 2 * width, 3, width);
    memset(volume + (size_t)ROOT * SECTOR_SIZE, 0xe5, entry - (size_t)ROOT * SECTOR_SIZE);
    memcpy(volume + entry - 32, "LOG     BIN\x10", 13); /* a folder */
    memcpy(volume + entry, "LOG     BIN\x20", 13);
    put(entry + 26, FIRST_FREE, 2);
    put(entry + 28, count * SECTOR_SIZE, 4);
    for (size_t i = 0, cluster = FIRST_FREE, next; i < clusters; i++, cluster = next) {
        next = cluster + 1 + !random_below(&random, run);
        put(table + cluster * width, next | 0xf0000000, width); /* FAT32's top bits are reserved */
        for (size_t j = 0; j < per_cluster; j++)
            sectors[i * per_cluster + j] = START + data + (cluster - 2) * per_cluster + j;
    }
    return count;
}

UNIT_TEST(every_sector_of_a_fragmented_file_is_found)
{
    for (uint64_t seed = 1; seed <= 100; seed++) {
        size_t count = format(seed, seed * 20, 10);

        assert_null(find());
        assert_int_equal(marked_sector_count(&file), count);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(marked_locate(&file, i).first, sectors[i]);
        assert_int_equal(marked_locate(&file, count).count, 0);
    }
}

UNIT_TEST(what_cannot_be_listed_is_refused_with_its_reason)
{
    format(1, MARKED_EXTENTS_MAX, 1);
    assert_null(find());
    format(1, MARKED_EXTENTS_MAX + 1, 1);
    assert_string_equal(find(), "the stick's free space is in too many pieces");
    memset(volume + (size_t)TABLE * SECTOR_SIZE + 64, 0, 64);
    assert_string_equal(find(), "the stick's file system is damaged");
    put(11, 4096, 2);
    assert_string_equal(find(), "the stick is not FAT16 or FAT32 with sectors of 512 bytes");
    assert_int_equal(file.extent_count, 0);
}

UNIT_TEST(no_damage_to_the_layout_leads_astray)
{
    for (uint64_t seed = 1, random = 1; seed <= 200; random = ++seed) {
        format(seed, 50, 5);
        volume[11 + random_below(&random, 37)] = random_next(&random);
        LLVMFuzzerTestOneInput(volume, sizeof(volume));
    }
}
