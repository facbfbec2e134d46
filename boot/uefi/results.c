/* Writes a run's log to the stick, through firmware's file system: results\0001\results.ktap. */
#include "boot/uefi/loader.h"
#include "kernel/lib/string.h"

#define MODE_CREATE (EFI_FILE_MODE_READ | EFI_FILE_MODE_WRITE | EFI_FILE_MODE_CREATE)
#define RESULTS_FOLDER L"results"

enum { FILE_NAME_MAX = 256, NUMBER_DIGITS_MAX = 8 };

struct writer {
    EFI_FILE_HANDLE file;
    EFI_STATUS status;
    size_t used;
    char buffer[64 * KIB];
};

/* 0 for a name that is no number. */
static unsigned number_of(const CHAR16 *name)
{
    for (size_t i = 0; name[i]; i++)
        if (!isdigit(name[i]) || i == NUMBER_DIGITS_MAX)
            return 0;
    return Atoi(name);
}

unsigned last_results_number(EFI_FILE_HANDLE root)
{
    static union {
        EFI_FILE_INFO info;
        char room[sizeof(EFI_FILE_INFO) + FILE_NAME_MAX * sizeof(CHAR16)];
    } entry;
    EFI_FILE_HANDLE folder;
    unsigned last = 0;

    if (!root || EFI_ERROR(root->Open(root, &folder, RESULTS_FOLDER, EFI_FILE_MODE_READ, 0)))
        return 0;
    for (UINTN size = sizeof(entry); !EFI_ERROR(folder->Read(folder, &size, &entry)) && size;
         size = sizeof(entry))
        last = MAX(last, number_of(entry.info.FileName));
    folder->Close(folder);
    return last;
}

static void flush(struct writer *writer)
{
    UINTN size = writer->used;

    if (!EFI_ERROR(writer->status))
        writer->status = writer->file->Write(writer->file, &size, writer->buffer);
    if (!EFI_ERROR(writer->status) && size != writer->used)
        writer->status = EFI_VOLUME_FULL;
    writer->used = 0;
}

static void write_line(struct slice line, void *context)
{
    struct writer *writer = context;

    if (writer->used + line.length >= sizeof(writer->buffer))
        flush(writer);
    memcpy(writer->buffer + writer->used, line.data, line.length);
    writer->used += line.length;
    writer->buffer[writer->used++] = '\n';
}

EFI_STATUS close_or_delete(EFI_FILE_HANDLE file, EFI_STATUS status)
{
    if (!EFI_ERROR(status))
        status = file->Flush(file);
    if (EFI_ERROR(status))
        file->Delete(file);
    else
        file->Close(file);
    return status;
}

static EFI_STATUS write_log(EFI_FILE_HANDLE folder, CHAR16 *name, struct record_handle record)
{
    static struct writer writer;

    writer.status = folder->Open(folder, &writer.file, name, MODE_CREATE, 0);
    if (EFI_ERROR(writer.status))
        return writer.status;
    record_for_each_line(record, write_line, &writer);
    flush(&writer);
    return close_or_delete(writer.file, writer.status);
}

static EFI_STATUS write_folder(EFI_FILE_HANDLE results, unsigned number,
                               struct record_handle record, struct record_handle damaged)
{
    CHAR16 name[2 * NUMBER_DIGITS_MAX] = {0};
    struct text digits = TEXT(ARRAY_SIZE(name));
    EFI_FILE_HANDLE folder;

    text_add(&digits, "%04u", number);
    for (size_t i = 0; i < digits.length; i++)
        name[i] = (uint8_t)digits.data[i];
    /* Creating opens what is there, so a listing that failed halfway could cost an earlier run. */
    if (!EFI_ERROR(results->Open(results, &folder, name, EFI_FILE_MODE_READ, 0))) {
        folder->Close(folder);
        return EFI_VOLUME_CORRUPTED;
    }

    EFI_STATUS status = results->Open(results, &folder, name, MODE_CREATE, EFI_FILE_DIRECTORY);

    if (EFI_ERROR(status))
        return status;
    status = write_log(folder, L"results.ktap", record);
    if (!EFI_ERROR(status) && damaged.memory)
        write_log(folder, L"damaged.txt", damaged);
    return close_or_delete(folder, status);
}

EFI_STATUS save_results(EFI_FILE_HANDLE root, unsigned number, struct record_handle record,
                        struct record_handle damaged)
{
    EFI_FILE_HANDLE results;

    if (!root)
        return EFI_NO_MEDIA;

    EFI_STATUS status = root->Open(root, &results, RESULTS_FOLDER, MODE_CREATE, EFI_FILE_DIRECTORY);

    if (EFI_ERROR(status))
        return status;
    status = write_folder(results, number, record, damaged);
    results->Close(results);
    return status;
}
