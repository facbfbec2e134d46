/* started.bin, at the root of the stick: that a run has begun, when, and on which machine. */
#include "boot/uefi/files.h"
#include "drivers/firmware/smbios.h"
#include "kernel/lib/string.h"
#include "kernel/mm/paging.h"

#define STARTED_FILE "started.bin"

/* For smbios.c. Firmware has mapped its tables at their physical addresses. */
void *map_device(phys_t start, uint64_t size, enum cache_mode mode)
{
    (void)size;
    (void)mode;
    return (void *)start;
}

/* A line that does not fit is left out, and none can be forged by a control character. */
static PRINTF_LIKE(2) void add_line(struct text *text, const char *format, ...)
{
    struct text line = TEXT(VERDICT_TEXT_MAX);

    text_add_caller_args(&line, format);
    for (size_t i = 0; i < line.length; i++)
        if ((uint8_t)line.data[i] < ' ')
            line.data[i] = '?';
    if (text->length + line.length + 1 < text->capacity)
        text_add(text, "%s\n", line.data);
}

/* These lines are as in the log's header. */
void describe_start(const struct record_run *run, struct short_verdict *started)
{
    const struct smbios_names *names = smbios_names();
    EFI_TIME now;

    *started = (struct short_verdict){.run_id = run->id};

    struct text text = text_in(started->text, sizeof(started->text));

    smbios_init((phys_t)ST);
    add_line(&text, "# ptwake: version=%s run=%016lx", PTWAKE_VERSION, run->id);
    if (*options.label)
        add_line(&text, "# label: %s", options.label);
    if (run->words_size)
        add_line(&text, WORDS_LINE "%.*s", (int)run->words_size, run->words);
    if (!EFI_ERROR(RT->GetTime(&now, NULL)))
        add_line(&text, "# date: %04u-%02u-%02u %02u:%02u:%02u", now.Year, now.Month, now.Day,
                 now.Hour, now.Minute, now.Second);
    add_line(&text, "# uuid: %s", names->system_uuid);
    add_line(&text, "# system: %s, %s", names->system_vendor, names->system_product);
    add_line(&text, "# firmware: %s, version %s of %s", names->firmware_vendor,
             names->firmware_version, names->firmware_date);
    add_line(&text, "# board: %s, %s", names->board_vendor, names->board_product);
    verdict_seal(started);
}

void write_started_file(EFI_FILE_HANDLE root, const struct short_verdict *started)
{
    file_put(root, STARTED_FILE, started, sizeof(*started));
}

bool read_started_file(EFI_FILE_HANDLE root, struct short_verdict *started)
{
    UINTN size = sizeof(*started);
    EFI_FILE_HANDLE file;

    file_open(root, STARTED_FILE, FILE_WRITE, &file);
    if (!file)
        return false;

    EFI_STATUS status = file->Read(file, &size, started);

    file->Close(file);
    return !EFI_ERROR(status) && size == sizeof(*started) && verdict_valid(started);
}

void delete_started_file(EFI_FILE_HANDLE root)
{
    file_delete(root, STARTED_FILE);
}
