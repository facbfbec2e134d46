/* The folder `results` on the stick: a folder for each run, and the kernels that decode them. */
#include "boot/uefi/files.h"
#include "kernel/lib/string.h"

#define RESULTS_FOLDER "results"

enum { NUMBER_DIGITS_MAX = 8 };

struct writer {
    EFI_FILE_HANDLE file;
    EFI_STATUS status;
    size_t used;
    char buffer[64 * KIB];
};

/* 0 for a name that is no number. */
static unsigned number_of(const char *name)
{
    unsigned number = 0;

    for (size_t i = 0; name[i]; i++) {
        if (!isdigit(name[i]) || i == NUMBER_DIGITS_MAX)
            return 0;
        number = number * 10 + name[i] - '0';
    }
    return number;
}

unsigned last_results_number(EFI_FILE_HANDLE root)
{
    EFI_FILE_HANDLE folder;
    unsigned last = 0;

    file_open(root, RESULTS_FOLDER, FILE_READ, &folder);
    if (!folder)
        return 0;
    for (const char *name; (name = folder_next_name(folder));)
        last = MAX(last, number_of(name));
    folder->Close(folder);
    return last;
}

static void flush(struct writer *writer)
{
    if (!EFI_ERROR(writer->status))
        writer->status = file_write(writer->file, writer->buffer, writer->used);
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

static EFI_STATUS write_log(EFI_FILE_HANDLE folder, const char *name, struct record_handle record)
{
    static struct writer writer;

    writer.status = file_open(folder, name, FILE_CREATE, &writer.file);
    if (!writer.file)
        return writer.status;
    record_for_each_line(record, write_line, &writer);
    flush(&writer);
    return close_or_delete(writer.file, writer.status);
}

static EFI_STATUS make_results_folder(EFI_FILE_HANDLE root)
{
    EFI_FILE_HANDLE results;
    EFI_STATUS status = file_open(root, RESULTS_FOLDER, FOLDER_CREATE, &results);

    if (results)
        results->Close(results);
    return status;
}

EFI_STATUS save_results(EFI_FILE_HANDLE root, unsigned number, struct record_handle record,
                        struct record_handle damaged)
{
    struct text path = TEXT(FILE_NAME_MAX);
    EFI_STATUS status = make_results_folder(root);
    EFI_FILE_HANDLE folder = NULL;

    text_add(&path, "\\" RESULTS_FOLDER "\\%04u", number);
    /* Creating opens what is there, so a listing that failed halfway could cost an earlier run. */
    if (file_exists(root, path.data))
        return EFI_VOLUME_CORRUPTED;
    if (!EFI_ERROR(status))
        status = file_open(root, path.data, FOLDER_CREATE, &folder);
    if (!folder)
        return status;
    status = write_log(folder, "results.ktap", record);
    if (!EFI_ERROR(status) && damaged.memory)
        write_log(folder, "damaged.txt", damaged);
    status = close_or_delete(folder, status);
    text_add(&path, "\\" FIRMWARE_FOLDER);
    if (!EFI_ERROR(status))
        file_move(root, FIRMWARE_FOLDER, path.data);
    return status;
}

/* A copy that a power cut left short is replaced. */
void save_kernel(EFI_FILE_HANDLE root)
{
    size_t size = kernel_file_end - kernel_file;
    struct text name = TEXT(FILE_NAME_MAX);
    EFI_FILE_HANDLE kernels, copy;

    text_add(&name, "%016lx.elf", record_checksum(kernel_file, size));
    make_results_folder(root);
    file_open(root, RESULTS_FOLDER "\\kernels", FOLDER_CREATE, &kernels);
    if (!kernels)
        return;
    file_open(kernels, name.data, FILE_READ, &copy);

    bool is_there = copy && file_size(copy) == size;

    if (copy)
        copy->Close(copy);
    if (!is_there)
        file_put(kernels, name.data, kernel_file, size);
    kernels->Close(kernels);
}
