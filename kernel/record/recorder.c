#include "kernel/record/recorder.h"

#include "kernel/lib/text.h"
#include "kernel/log/console.h"
#include "kernel/mm/layout.h"
#include "kernel/power/phase.h"

/* All that changes is in the record itself, so a kernel restored from an image goes on with it. */
static struct record_handle record;
static void (*store_verdict)(const struct short_verdict *verdict);
static bool (*log_saver)(struct record_handle record, enum save_time when);
static bool saves_on_stick;

static void record_line(struct slice line)
{
    record_append(record, line);
}

static void record_phase(enum phase phase)
{
    struct record_place place = record_get_place(record);

    /* After a panic, the phase that matters is the one in which it came. */
    if (phase == PHASE_FINISHED && *place.test)
        return;
    place.phase = phase;
    record_set_place(record, place);
}

void recorder_init(const struct boot_info *boot)
{
    static struct phase_observer observer = {.entered = record_phase};

    if (!boot->record)
        return;
    record = (struct record_handle){phys_to_virt(boot->record), boot->record_size};
    console_set_recorder(record_line);
    phase_observe(&observer);
}

const struct record_run *recorder_run(void)
{
    return record.memory ? &record.memory->run : NULL;
}

void record_test(const char *name, bool resumable)
{
    if (!record.memory)
        return;

    struct record_place place = record_get_place(record);
    struct text test = text_in(place.test, sizeof(place.test));

    text_add(&test, "%s", name);
    place.cycle = 0;
    place.resumable = resumable;
    record_set_place(record, place);
}

bool recorder_in_test(void)
{
    return record.memory && *record_get_place(record).test;
}

void record_cycle(uint64_t number)
{
    if (!record.memory)
        return;

    struct record_place place = record_get_place(record);

    place.cycle = number;
    record_set_place(record, place);
}

/* After a panic in the middle of a save, there is no other. */
static void save_log(enum save_time when)
{
    static bool under_way;

    if (!log_saver || under_way)
        return;
    under_way = true;
    saves_on_stick = log_saver(record, when);
    under_way = when == SAVE_LAST;
}

void recorder_checkpoint(void)
{
    save_log(SAVE_IF_DUE);
}

void recorder_save_now(void)
{
    save_log(SAVE_NOW);
}

void recorder_parts_in_use(struct memory_range parts[RECORD_PARTS])
{
    for (size_t i = 0; i < RECORD_PARTS; i++)
        parts[i] = (struct memory_range){0};
    if (!record.memory)
        return;
    record_parts_in_use(record, parts);
    for (size_t i = 0; i < RECORD_PARTS; i++) {
        parts[i].start += virt_to_phys(record.memory);
        parts[i].end += virt_to_phys(record.memory);
    }
}

bool recorder_saves_on_stick(void)
{
    return saves_on_stick;
}

void recorder_set_log_saver(bool (*save)(struct record_handle record, enum save_time when))
{
    log_saver = save;
}

void recorder_set_store(void (*store)(const struct short_verdict *verdict))
{
    store_verdict = store;
}

void recorder_finish(void)
{
    static struct short_verdict verdict;

    /* If firmware faults while it stores the verdict, the panic comes here again. */
    console_set_recorder(NULL);
    save_log(SAVE_LAST); /* first, since firmware may never return from storing the verdict */
    if (!record.memory || !store_verdict || verdict.version)
        return;
    verdict_of_record(record, &verdict);
    store_verdict(&verdict);
}
