#include "boot/uefi/earlier.h"

#include "drivers/firmware/verdict_variable.h"

bool earlier_find(struct earlier_run *run, EFI_FILE_HANDLE stick)
{
    static struct short_verdict started;
    bool has_file = read_started_file(stick, &started);

    run->stick = stick;
    /* If the file is there, a menu entry turned the record on although ptwake.cfg turns it off. */
    if (options.record == RECORD_OFF && !has_file)
        return false;
    /* A variable that names another run is older than the file, and must not speak for this one. */
    run->has_variable = verdict_variable_read(RT, &run->verdict) &&
                        (!has_file || run->verdict.run_id == started.run_id);
    if (!run->has_variable)
        run->verdict = has_file ? started : (struct short_verdict){0};
    run->ram = claim_old_record(run->verdict.run_id);
    if (run->ram.memory && run->ram.memory->run.id != run->verdict.run_id)
        run->verdict = (struct short_verdict){0};
    run->intact = run->ram.memory && record_intact(run->ram);
    return run->has_variable || has_file || run->ram.memory;
}

static void save_from_ram(struct earlier_run *run)
{
    uint64_t stored = run->verdict.checksum;

    run->ended = !record_close(run->ram);
    verdict_of_record(run->ram, &run->verdict);
    run->saving = save_results(run->stick, run->number, run->ram, (struct record_handle){0});
    /* If the stick took nothing, the variable keeps the verdict through a power cut. */
    if (!earlier_delivered(run) && run->has_variable && run->verdict.checksum != stored)
        verdict_variable_write(RT, &run->verdict);
}

static void save_from_variable(struct earlier_run *run)
{
    static union {
        struct record record;
        char room[RECORD_SIZE_MIN];
    } memory;
    static const struct record_run no_run;
    struct record_handle short_log = {&memory.record, sizeof(memory)};

    record_create(short_log, &no_run);
    record_from_verdict(short_log, &run->verdict);
    run->ended = run->verdict.finished;
    if (!run->ended)
        verdict_of_record(short_log, &run->verdict);
    run->saving = save_results(run->stick, run->number, short_log, run->ram);
}

void earlier_save(struct earlier_run *run)
{
    run->number = last_results_number(run->stick) + 1;
    if (run->intact)
        save_from_ram(run);
    else
        save_from_variable(run);
    if (earlier_delivered(run))
        earlier_forget(run);
}

/* A loader from the network has nowhere to save, so there is nothing to wait for. */
bool earlier_delivered(const struct earlier_run *run)
{
    return !EFI_ERROR(run->saving) || !run->stick;
}

void earlier_forget(struct earlier_run *run)
{
    free_record(run->ram);
    if (run->has_variable)
        run->deleting = verdict_variable_delete(RT);
    delete_started_file(run->stick);
    run->ram = (struct record_handle){0};
    run->has_variable = false;
}
