/* Offsets are those of Microsoft's FAT specification. */
#include "boot/uefi/fat.h"

#include "kernel/lib/string.h"

enum { FIRST_CLUSTER = 2, FAT16_CLUSTERS_MIN = 4085, FAT32_CLUSTERS_MIN = 65525 };
enum { ENTRY_SIZE = 32, ENTRIES_MAX = 65536, NAME_SIZE = 11, NOT_A_FILE = 0x18 };

struct fat {
    struct fat_volume volume;
    uint64_t table, root, data; /* where each starts, in sectors */
    uint64_t cluster_sectors, cluster_count;
    bool is_fat32, unreadable;
    uint64_t cached_at;
    uint8_t cache[4 * KIB];
};

/* Valid to the end of the sector, until the next call. After a failure all bytes are zero. */
static const uint8_t *bytes_at(struct fat *fat, uint64_t offset)
{
    uint64_t start = align_down(offset, sizeof(fat->cache));

    if (start != fat->cached_at && !fat->unreadable)
        fat->unreadable = !fat->volume.read(start, fat->cache, sizeof(fat->cache));
    if (fat->unreadable)
        memset(fat->cache, 0, sizeof(fat->cache));
    fat->cached_at = start;
    return fat->cache + (offset - start);
}

static uint64_t number_at(struct fat *fat, uint64_t offset, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, bytes_at(fat, offset), size);
    return value;
}

static bool read_layout(struct fat *fat)
{
    uint64_t sectors = number_at(fat, 19, 2) ?: number_at(fat, 32, 4);
    uint64_t table_sectors = number_at(fat, 22, 2) ?: number_at(fat, 36, 4);

    fat->cluster_sectors = number_at(fat, 13, 1);
    fat->table = number_at(fat, 14, 2);
    fat->root = fat->table + number_at(fat, 16, 1) * table_sectors;
    fat->data = fat->root + align_up(number_at(fat, 17, 2) * ENTRY_SIZE, SECTOR_SIZE) / SECTOR_SIZE;
    if (number_at(fat, 11, 2) != SECTOR_SIZE || !fat->cluster_sectors || sectors < fat->data)
        return false;
    fat->cluster_count = (sectors - fat->data) / fat->cluster_sectors;
    fat->is_fat32 = fat->cluster_count >= FAT32_CLUSTERS_MIN;
    return fat->cluster_count >= FAT16_CLUSTERS_MIN;
}

static bool is_cluster(const struct fat *fat, uint64_t cluster)
{
    return cluster - FIRST_CLUSTER < fat->cluster_count;
}

static uint64_t sector_of(const struct fat *fat, uint64_t cluster)
{
    return fat->data + (cluster - FIRST_CLUSTER) * fat->cluster_sectors;
}

static uint64_t next_cluster(struct fat *fat, uint64_t cluster)
{
    size_t size = fat->is_fat32 ? 4 : 2;

    return number_at(fat, fat->table * SECTOR_SIZE + cluster * size, size) & (BIT(28) - 1);
}

/* The offset of the file's entry, or 0. FAT16's root folder has a fixed place, and no clusters. */
static uint64_t find_entry(struct fat *fat, const char *name)
{
    uint64_t cluster = number_at(fat, 44, 4);
    uint64_t at = fat->root * SECTOR_SIZE, end = fat->data * SECTOR_SIZE;

    for (size_t count = 0; count < ENTRIES_MAX; count++, at += ENTRY_SIZE) {
        if (at == end) {
            if (!fat->is_fat32 || !is_cluster(fat, cluster))
                break;
            at = sector_of(fat, cluster) * SECTOR_SIZE;
            end = at + fat->cluster_sectors * SECTOR_SIZE;
            cluster = next_cluster(fat, cluster);
        }

        const uint8_t *entry = bytes_at(fat, at);

        if (!*entry)
            break;
        if (memcmp(entry, name, NAME_SIZE) == 0 && !(entry[NAME_SIZE] & NOT_A_FILE))
            return at;
    }
    return 0;
}

static const char *follow_chain(struct fat *fat, uint64_t entry, struct marked_file *file)
{
    uint64_t high = fat->is_fat32 ? number_at(fat, entry + 20, 2) : 0;
    uint64_t cluster = high << 16 | number_at(fat, entry + 26, 2);
    struct marked_extent *last = NULL;

    for (uint64_t left = number_at(fat, entry + 28, 4) / SECTOR_SIZE, count; left; left -= count) {
        if (!is_cluster(fat, cluster))
            return "the stick's file system is damaged";

        uint64_t first = fat->volume.first_sector + sector_of(fat, cluster);

        count = MIN(left, fat->cluster_sectors);
        if (first + count > UINT32_MAX)
            return "the file lies beyond the stick's first 2 TiB";
        if (!last || last->first + last->count != first) {
            if (file->extent_count == MARKED_EXTENTS_MAX)
                return "the stick's free space is in too many pieces";
            last = &file->extents[file->extent_count++];
            *last = (struct marked_extent){first, 0};
        }
        last->count += count;
        cluster = next_cluster(fat, cluster);
    }
    return last ? NULL : "the file is empty";
}

const char *fat_find_extents(struct fat_volume volume, const char *name, struct marked_file *file)
{
    struct fat fat = {.volume = volume, .cached_at = UINT64_MAX};
    const char *problem = "the stick is not FAT16 or FAT32 with sectors of 512 bytes";

    file->extent_count = 0;
    if (read_layout(&fat)) {
        uint64_t entry = find_entry(&fat, name);

        problem = entry ? follow_chain(&fat, entry, file) : "the file is not in the root folder";
    }
    if (problem)
        file->extent_count = 0;
    return problem && fat.unreadable ? "firmware cannot read the stick's sectors" : problem;
}
