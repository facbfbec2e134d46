#include "boot/uefi/earlier.h"

#include "drivers/firmware/verdict_variable.h"
#include "kernel/lib/string.h"

bool earlier_find(struct earlier_run *run, EFI_FILE_HANDLE stick)
{
    static struct short_verdict started;
    bool has_file = read_started_file(stick, &started);

    run->stick = stick;
    /* With the file, a menu entry has overridden that option. */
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
    /* The machine may be switched off before the stick is put right. */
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
    struct record_handle stand_in = {&memory.record, sizeof(memory)};

    record_create(stand_in, &no_run);
    record_from_verdict(stand_in, &run->verdict);
    run->ended = run->verdict.finished;
    if (!run->ended)
        verdict_of_record(stand_in, &run->verdict);
    run->saving = save_results(run->stick, run->number, stand_in, run->ram);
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

/* From the network there is nowhere to save, and never will be. */
bool earlier_delivered(const struct earlier_run *run)
{
    return !EFI_ERROR(run->saving) || !run->stick;
}

static void add_saving(struct text *page, const struct earlier_run *run)
{
    if (run->ended && !run->intact)
        text_add(page, "The full log did not survive in RAM: only these lines are left.\n");
    if (!EFI_ERROR(run->saving)) {
        text_add(page, "Saved on the stick as results/%04u/results.ktap\n", run->number);
        return;
    }
    text_add(page, "NOT SAVED: ");
    if (!run->stick)
        text_add(page, "ptwake was not started from a disk.\n");
    else if (run->saving == EFI_VOLUME_FULL)
        text_add(page, "the stick is full.\n");
    else if (run->saving == EFI_WRITE_PROTECTED)
        text_add(page, "the stick is read-only.\n");
    else
        text_add(page, "the stick cannot be written (UEFI status %#lx).\n", run->saving);
    if (!earlier_delivered(run))
        text_add(page, "To save it, put that right and press reset. A new run discards it.\n");
}

void earlier_show(const struct earlier_run *run, const struct framebuffer *screen,
                  const char *footer)
{
    struct text page = TEXT(VERDICT_TEXT_MAX + 512);
    struct slice lines = slice_of(run->verdict.text), line;

    text_add(&page, "The run before this boot ended with %s.\n\n",
             status_word(run->verdict.status));
    while (slice_split(&lines, '\n', &line)) {
        /* Firmware may copy this to a serial port, where it must not pass for part of a log. */
        slice_skip(&line, "# ");
        slice_skip(&line, "Bail out! ");
        if (slice_skip(&line, "not ok ") || slice_skip(&line, "ok "))
            text_add(&page, "test ");
        text_add(&page, "%.*s\n", SLICE_ARGS(line));
    }
    add_saving(&page, run);
    text_add(&page, "%s\n", footer);
    show_page(screen, status_word(run->verdict.status), page.data);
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
