#include "boot/uefi/earlier.h"

#include "boot/uefi/marked_files.h"
#include "drivers/firmware/verdict_variable.h"

static struct short_verdict started;

bool earlier_find(struct earlier_run *run, EFI_FILE_HANDLE stick)
{
    bool has_file = read_started_file(stick, &started);

    run->stick = stick;
    if (!has_file)
        started = (struct short_verdict){0};
    /* If the file is there, a menu entry turned the record on although ptwake.cfg turns it off. */
    if (options.record == RECORD_OFF && !has_file)
        return false;
    /* A variable that names another run is older than the file, and must not speak for this one. */
    run->has_variable = verdict_variable_read(RT, &run->verdict) &&
                        (!has_file || run->verdict.run_id == started.run_id);
    if (!run->has_variable)
        run->verdict = started;
    run->ram = claim_old_record(run->verdict.run_id);
    if (run->ram.memory && run->ram.memory->run.id != run->verdict.run_id)
        run->verdict = started = (struct short_verdict){0};
    run->intact = run->ram.memory && record_intact(run->ram);
    return run->has_variable || has_file || run->ram.memory;
}

/* A log that is not whole leaves the variable's verdict standing, if the run got that far. */
static void save(struct earlier_run *run, struct record_handle log)
{
    struct record_handle damaged = run->whole_log ? (struct record_handle){0} : run->ram;
    struct text lines = text_in(run->lines, sizeof(run->lines));

    if (run->whole_log || !run->ended) {
        verdict_of_record(log, &run->verdict);
        record_key_lines(log, &lines);
    } else {
        text_add(&lines, "%s", run->verdict.text);
    }
    run->saving = save_results(run->stick, run->number, log, damaged);
    if (run->saving == EFI_VOLUME_FULL) { /* the marked file has taken the room */
        marked_file_delete(run->stick, MARKED_LOG);
        run->saving = save_results(run->stick, run->number, log, damaged);
    }
}

static void save_from_ram(struct earlier_run *run)
{
    uint64_t stored = run->verdict.checksum;

    run->whole_log = true;
    run->ended = !record_close(run->ram);
    save(run, run->ram);
    /* If the stick took nothing, the variable keeps the verdict through a power cut. */
    if (!earlier_delivered(run) && run->has_variable && run->verdict.checksum != stored)
        verdict_variable_write(RT, &run->verdict);
}

/* The log is put together in a record of its own, with room to spare so that no line is dropped. */
static void save_without_ram(struct earlier_run *run)
{
    static struct record_run identity;
    struct slice saved = marked_file_read(run->stick, MARKED_LOG, run->verdict.run_id);
    size_t size = RECORD_SIZE_MIN + 2 * saved.length;
    struct record_handle log = {AllocatePool(size), size};

    run->saving = EFI_OUT_OF_RESOURCES;
    if (log.memory) {
        identity.id = run->verdict.run_id;
        record_create(log, &identity);
        if (saved.length)
            run->whole_log = !record_from_saved_log(log, saved, &run->verdict);
        else
            record_from_verdict(log, &run->verdict, started.text);
        run->ended = run->whole_log || run->verdict.finished;
        save(run, log);
        record_erase(log);
        FreePool(log.memory);
    }
    if (saved.data)
        FreePool((void *)saved.data);
}

void earlier_save(struct earlier_run *run)
{
    run->number = last_results_number(run->stick) + 1;
    if (run->intact)
        save_from_ram(run);
    else
        save_without_ram(run);
    if (earlier_delivered(run))
        earlier_forget(run);
}

bool earlier_has_saved_log(const struct earlier_run *run)
{
    struct slice saved = marked_file_read(run->stick, MARKED_LOG, run->verdict.run_id);

    if (saved.data)
        FreePool((void *)saved.data);
    return saved.length;
}

/* A loader from a CD or the network has nowhere to save, so there is nothing to wait for. */
bool earlier_delivered(const struct earlier_run *run)
{
    return !EFI_ERROR(run->saving) || !run->stick;
}

void earlier_forget(struct earlier_run *run)
{
    free_record(run->ram);
    if (run->has_variable)
        run->deleting = verdict_variable_delete(RT);
    marked_file_delete(run->stick, MARKED_LOG);
    marked_file_delete(run->stick, MARKED_IMAGE);
    delete_firmware_folder(run->stick);
    delete_started_file(run->stick);
    run->ram = (struct record_handle){0};
    run->has_variable = false;
}
