/* s4.img: the marked file through which a run comes back from S4. */
#include "boot/uefi/marked_files.h"
#include "kernel/power/s4_cover.h"

/* A file that holds no image has next to nothing in its first sector. */
static bool holds_image(EFI_FILE_HANDLE root, uint64_t run_id)
{
    struct marked_position start = {.kind = MARKED_IMAGE};
    struct marked_sector first;

    return marked_file_read_first(root, MARKED_IMAGE, &first) &&
           !(marked_has_mark(&first, run_id, start) && first.length < MARKED_DATA_MAX);
}

bool s4_take_image(EFI_FILE_HANDLE root, uint64_t run_id, struct boot_info *boot)
{
    if (!holds_image(root, run_id))
        return false;
    free_searched_pages(); /* they leave no gap that is large enough */

    struct slice stream = marked_file_read(root, MARKED_IMAGE, run_id);
    void *copy = stream.length ? allocate_low(EfiLoaderData, stream.length) : NULL;

    if (copy) {
        BS->CopyMem(copy, (void *)stream.data, stream.length);
        boot->s4.image = (uintptr_t)copy;
        boot->s4.size = stream.length;
    }
    if (stream.data)
        FreePool((void *)stream.data);
    /* An image that could be found again is not used at all. */
    boot->s4.is_return =
        marked_file_empty(root, MARKED_IMAGE, run_id) && !holds_image(root, run_id);
    return boot->s4.is_return;
}

void s4_refill_record(EFI_FILE_HANDLE root, struct record_handle record, struct boot_info *boot)
{
    struct slice log = marked_file_read(root, MARKED_LOG, record.memory->run.id);

    record_append_lines(record, log);
    boot->s4.awaited_wake = s4_awaited_wake(log);
    if (log.data)
        FreePool((void *)log.data);
}

uint64_t count_boots(void)
{
    UINT64 count;

    return EFI_ERROR(BS->GetNextMonotonicCount(&count)) ? 0 : count >> 32;
}
