#include "boot/uefi/marked_files.h"

#include "boot/uefi/fat.h"
#include "boot/uefi/files.h"
#include "kernel/lib/string.h"

enum { PCI_CLASS_WORD = 0x08, CLASS_XHCI = 0x0c0330 };

static const struct {
    const char *name, *fat_name;
} names[MARKED_KINDS] = {
    [MARKED_LOG] = {"log.bin", "LOG     BIN"},
    [MARKED_IMAGE] = {"s4.img", "S4      IMG"},
};

static struct marked_sector batch[MIB / SECTOR_SIZE / 4];

static EFI_DISK_IO *disk_io;
static EFI_BLOCK_IO *block_io;
static uint64_t first_sector;
static const char *unreachable, *advice;

static const char *find_controller(EFI_DEVICE_PATH *path, struct stick_info *stick)
{
    UINTN segment, bus, device, function;
    EFI_PCI_IO_PROTOCOL *pci;
    EFI_HANDLE handle;
    UINT32 class;

    if (EFI_ERROR(BS->LocateDevicePath(&PciIoProtocol, &path, &handle)) ||
        EFI_ERROR(BS->HandleProtocol(handle, &PciIoProtocol, (void **)&pci)) ||
        EFI_ERROR(pci->GetLocation(pci, &segment, &bus, &device, &function)) || segment ||
        EFI_ERROR(pci->Pci.Read(pci, EfiPciIoWidthUint32, PCI_CLASS_WORD, 1, &class)) ||
        class >> 8 != CLASS_XHCI)
        return "the stick's controller is not an xHCI on PCI segment 0";
    stick->bus = bus;
    stick->device = device;
    stick->function = function;
    return NULL;
}

/* The path has a USB node for each port on the way to the stick. */
void stick_locate(EFI_HANDLE device, struct stick_info *stick)
{
    EFI_DEVICE_PATH *path = DevicePathFromHandle(device);
    unsigned ports = 0;

    for (EFI_DEVICE_PATH *node = path; node && !IsDevicePathEnd(node);
         node = NextDevicePathNode(node)) {
        if (DevicePathType(node) == MESSAGING_DEVICE_PATH &&
            DevicePathSubType(node) == MSG_USB_DP && !ports++)
            stick->port = ((USB_DEVICE_PATH *)node)->Port + 1;
        if (DevicePathType(node) == MEDIA_DEVICE_PATH &&
            DevicePathSubType(node) == MEDIA_HARDDRIVE_DP)
            CopyMem(&first_sector, (char *)node + offsetof(HARDDRIVE_DEVICE_PATH, PartitionStart),
                    sizeof(first_sector));
    }
    if (!ports) {
        unreachable = "ptwake was not started from a USB stick";
    } else if ((unreachable = find_controller(path, stick))) {
        advice = "On this USB port the log is lost if the power is cut. Try a USB 3 port.";
    } else if (ports > 1) {
        unreachable = "the stick is behind a USB hub";
        advice = "The stick is behind a USB hub, where the log is lost if the power is cut. "
                 "Try another port, best one at the back of the machine.";
    } else if (EFI_ERROR(BS->HandleProtocol(device, &DiskIoProtocol, (void **)&disk_io)) ||
               EFI_ERROR(BS->HandleProtocol(device, &BlockIoProtocol, (void **)&block_io)) ||
               block_io->Media->BlockSize != SECTOR_SIZE) {
        unreachable = "firmware does not offer the stick in sectors of 512 bytes";
    }
}

const char *stick_advice(void)
{
    return feature_on(FEATURE_USB) && options.record != RECORD_OFF ? advice : NULL;
}

static bool read_volume(uint64_t offset, void *into, size_t size)
{
    return !EFI_ERROR(disk_io->ReadDisk(disk_io, block_io->Media->MediaId, offset, size, into));
}

static bool conclude(struct stick_info *stick, const char *obstacle)
{
    struct text text = text_in(stick->obstacle, sizeof(stick->obstacle));

    text_add(&text, "%s", obstacle ?: "");
    stick->checksum = record_checksum(stick, sizeof(*stick));
    return !obstacle;
}

bool marked_file_find(enum marked_kind kind, struct stick_info *stick)
{
    struct fat_volume volume = {first_sector, read_volume};

    return conclude(
        stick, unreachable ?: fat_find_extents(volume, names[kind].fat_name, &stick->files[kind]));
}

static EFI_STATUS write_marks(EFI_FILE_HANDLE file, enum marked_kind kind, uint64_t sectors,
                              uint64_t run_id)
{
    struct marked_position at = {.kind = kind};
    EFI_STATUS status = EFI_SUCCESS;

    BS->SetMem(batch, sizeof(batch), 0);
    while (at.index < sectors && !EFI_ERROR(status)) {
        size_t count = MIN(sectors - at.index, ARRAY_SIZE(batch));

        for (size_t i = 0; i < count; i++)
            marked_seal(&batch[i], run_id, &at);
        status = file_write(file, batch, count * SECTOR_SIZE);
    }
    return status;
}

bool marked_file_create(EFI_FILE_HANDLE root, enum marked_kind kind, uint64_t size,
                        struct stick_info *stick)
{
    uint64_t sectors = (size + MARKED_DATA_MAX - 1) / MARKED_DATA_MAX;
    EFI_FILE_HANDLE file;

    stick->files[kind].extent_count = 0;
    if (unreachable)
        return conclude(stick, unreachable);
    marked_file_delete(root, kind);

    EFI_STATUS status = file_open(root, names[kind].name, FILE_CREATE, &file);

    if (file)
        status = close_or_delete(file, write_marks(file, kind, sectors, stick->run_id));
    if (EFI_ERROR(status))
        return conclude(stick, status == EFI_VOLUME_FULL       ? "the stick is full"
                               : status == EFI_WRITE_PROTECTED ? "the stick is read-only"
                                                               : "the stick cannot be written");
    if (marked_file_find(kind, stick))
        return true;
    marked_file_delete(root, kind);
    return false;
}

static size_t read_stream(EFI_FILE_HANDLE file, struct marked_position at, uint64_t run_id,
                          char *into, size_t capacity)
{
    for (UINTN size = sizeof(batch); size == sizeof(batch);) {
        if (EFI_ERROR(file->Read(file, &size, batch)))
            break;
        for (const struct marked_sector *each = batch; each < batch + size / SECTOR_SIZE; each++) {
            if (capacity - at.offset < each->length || !marked_accept(each, run_id, &at))
                return at.offset;
            memcpy(into + each->offset, each->data, each->length);
        }
    }
    return at.offset;
}

struct slice marked_file_read(EFI_FILE_HANDLE root, enum marked_kind kind, uint64_t run_id)
{
    EFI_FILE_HANDLE file;

    file_open(root, names[kind].name, FILE_READ, &file);
    if (!file)
        return (struct slice){0};

    size_t capacity = file_size(file);
    char *data = AllocatePool(capacity);
    size_t size =
        data ? read_stream(file, (struct marked_position){.kind = kind}, run_id, data, capacity)
             : 0;

    file->Close(file);
    if (data && !size)
        FreePool(data);
    return (struct slice){size ? data : NULL, size};
}

bool marked_file_read_first(EFI_FILE_HANDLE root, enum marked_kind kind, struct marked_sector *into)
{
    UINTN size = sizeof(*into);
    EFI_FILE_HANDLE file;

    file_open(root, names[kind].name, FILE_READ, &file);
    if (!file)
        return false;
    if (EFI_ERROR(file->Read(file, &size, into)) || size != sizeof(*into))
        BS->SetMem(into, sizeof(*into), 0);
    file->Close(file);
    return true;
}

bool marked_file_empty(EFI_FILE_HANDLE root, enum marked_kind kind, uint64_t run_id)
{
    EFI_FILE_HANDLE file;

    file_open(root, names[kind].name, FILE_WRITE, &file);
    return file && !EFI_ERROR(close_or_delete(file, write_marks(file, kind, 1, run_id)));
}

void marked_file_delete(EFI_FILE_HANDLE root, enum marked_kind kind)
{
    file_delete(root, names[kind].name);
}
