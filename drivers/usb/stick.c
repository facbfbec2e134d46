#include "drivers/usb/stick.h"

#include "drivers/usb/disk.h"
#include "kernel/lib/string.h"
#include "kernel/lib/text.h"
#include "kernel/record/record.h"

enum { READ_10 = 0x28, WRITE_10 = 0x2a, BATCH = DISK_TRANSFER_MAX / SECTOR_SIZE, ATTEMPTS = 2 };

static const struct stick_info *stick;
static struct marked_sector *on_disk; /* the disk's buffer; NULL without a usable stick */

/* The save that is under way. */
static struct marked_position position;
static struct marked_sector pending[BATCH];
static size_t pending_bytes;
static bool failed;

bool stick_init(const struct stick_info *info)
{
    stick = info;
    if (!info->files[MARKED_LOG].extent_count)
        return usb_fail("%s", info->obstacle);
    on_disk =
        disk_init((struct pci_address){0, info->bus, info->device, info->function}, info->port);
    return on_disk;
}

const char *stick_obstacle(void)
{
    return stick && *stick->obstacle ? stick->obstacle : usb_error();
}

uint64_t stick_room(struct marked_position at)
{
    return on_disk ? (marked_sector_count(&stick->files[at.kind]) - at.index) * MARKED_DATA_MAX : 0;
}

static bool read_marks(struct marked_position at, uint32_t first, size_t count)
{
    if (!disk_transfer(READ_10, USB_IN, first, count))
        return false;
    for (size_t i = 0; i < count; i++, at.index++)
        if (!marked_has_mark(&on_disk[i], stick->run_id, at))
            return usb_fail("sector %zu does not carry this run's mark", first + i);
    return true;
}

/*
 * The one function that writes to a disk. It writes up to `count` sectors at `position`, and only
 * to those that it has just read and found to carry this run's mark and their own index. The new
 * contents carry the same marks. Returns how many it wrote and read back, or 0.
 */
static size_t write_marked(struct marked_sector *sectors, size_t count)
{
    if (stick->checksum != record_checksum(stick, sizeof(*stick)))
        return usb_fail("the list of the file's sectors was overwritten in RAM");

    struct marked_extent extent = marked_locate(&stick->files[position.kind], position.index);

    count = MIN(count, (size_t)extent.count);
    if (!count)
        return usb_fail("the file is full");
    if (!read_marks(position, extent.first, count))
        return 0;
    for (size_t i = 0; i < count; i++)
        marked_seal(&sectors[i], stick->run_id, &position);
    memcpy(on_disk, sectors, count * SECTOR_SIZE);
    if (!disk_transfer(WRITE_10, USB_OUT, extent.first, count) ||
        !disk_transfer(READ_10, USB_IN, extent.first, count))
        return 0;
    if (memcmp(on_disk, sectors, count * SECTOR_SIZE) != 0)
        return usb_fail("the stick does not hold what was written at sector %u", extent.first);
    return count;
}

static void write_pending(void)
{
    size_t count = (pending_bytes + MARKED_DATA_MAX - 1) / MARKED_DATA_MAX;

    for (size_t done = 0; done < count && !failed;) {
        size_t written = write_marked(pending + done, count - done);

        failed = !written;
        done += written;
    }
    memset(pending, 0, sizeof(pending));
    pending_bytes = 0;
}

void stick_add(const void *data, size_t size)
{
    for (size_t done = 0, piece; done < size && !failed; done += piece) {
        struct marked_sector *sector = &pending[pending_bytes / MARKED_DATA_MAX];

        piece = MIN(size - done, (size_t)MARKED_DATA_MAX - sector->length);
        memcpy(sector->data + sector->length, (const char *)data + done, piece);
        sector->length += piece;
        pending_bytes += piece;
        if (pending_bytes == (size_t)BATCH * MARKED_DATA_MAX)
            write_pending();
    }
}

static bool is_our_stick(void)
{
    return read_marks((struct marked_position){.kind = MARKED_LOG},
                      stick->files[MARKED_LOG].extents[0].first, 1);
}

bool stick_save(struct marked_position *at, void (*produce)(void *context), void *context)
{
    for (int attempt = 0; on_disk && attempt < ATTEMPTS; attempt++) {
        bool found = disk_open(is_our_stick);
        struct text why = TEXT(256);

        position = *at;
        failed = !found;
        if (found) {
            produce(context);
            write_pending();
        }
        text_add(&why, "%s", usb_error());
        disk_close(found);
        if (!failed) {
            *at = position;
            return true;
        }
        usb_fail("%s", why.data); /* the first failure, and not one in closing */
    }
    return false;
}
