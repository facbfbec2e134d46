#include "drivers/usb/log_file.h"

#include "drivers/usb/stick.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/power/sleep.h"
#include "kernel/record/recorder.h"
#include "kernel/time/clock.h"

enum { INTERVAL_S = 300 };

/* Of the file's reserve: what only the last save may use, and how much of the log's end it keeps.
 */
#define LAST_SAVE_ROOM (MARKED_LOG_RESERVE / 4)
#define TAIL_SIZE (LAST_SAVE_ROOM / 2)

static struct marked_position position = {.kind = MARKED_LOG};
static struct record_cursor saved, seen;
static uint64_t unsaved_bytes;
static bool unsaved_failure;

static struct {
    bool was_made, failed;
    unsigned sleeps;
    uint64_t time_s;
} last_try;

struct save {
    struct record_handle record;
    bool is_last;
    struct record_cursor cursor;
    uint64_t room, bytes_left, dropped_lines, dropped_bytes;
};

static void see_line(struct slice line, void *context)
{
    (void)context;
    unsaved_bytes += line.length + 1;
    unsaved_failure |= line_starts_with(line, "not ok ");
}

/* The clock stands still in a sleep, so each counts as long as it was meant to be. */
static uint64_t now_s(void)
{
    return clock_now_ns() / SECOND + sleep_count() * options.sleep;
}

/* A stick that has failed is not tried after every test, since each try can take a minute. */
static bool is_due(struct record_handle record)
{
    if (stick_room(position) < LAST_SAVE_ROOM)
        return false;
    if (!last_try.was_made || now_s() - last_try.time_s >= INTERVAL_S)
        return true;
    return (sleep_count() && !last_try.sleeps) ||
           (!last_try.failed && (unsaved_failure || unsaved_bytes > record.size / 4));
}

static void add_line(struct save *save, struct slice line)
{
    stick_add(line.data, line.length);
    stick_add("\n", 1);
    save->room -= MIN(save->room, line.length + 1);
}

/* In a file that is nearly full, diagnostics give way to results and to the log's end. */
static void save_line(struct slice line, void *context)
{
    struct save *save = context;
    bool is_kept = save->room > MARKED_LOG_RESERVE || !line_starts_with(line, "#") ||
                   line_starts_with(line, SAVE_PREFIX) ||
                   (save->is_last && save->bytes_left <= TAIL_SIZE);

    save->bytes_left -= MIN(save->bytes_left, line.length + 1);
    if (!is_kept) {
        save->dropped_lines++;
        save->dropped_bytes += line.length + 1;
        return;
    }
    if (save->dropped_lines) {
        struct text note = TEXT(RECORD_LINE_MAX);

        record_describe_dropped(&note, save->dropped_lines, save->dropped_bytes);
        add_line(save, slice_of(note.data));
        save->dropped_lines = save->dropped_bytes = 0;
    }
    add_line(save, line);
}

static void produce(void *context)
{
    struct save *save = context;

    *save = (struct save){
        save->record, save->is_last, saved, stick_room(position), unsaved_bytes, 0, 0};
    record_for_each_new_line(save->record, &save->cursor, save_line, save);
}

static bool save_now(struct record_handle record, bool is_last)
{
    struct save save = {.record = record, .is_last = is_last};

    if (!record_intact(record))
        return usb_fail("the record was overwritten in RAM");
    if (!stick_save(&position, produce, &save))
        return false;
    saved = seen = save.cursor;
    unsaved_bytes = 0;
    unsaved_failure = false;
    return true;
}

/* After the log's last line, the record no longer takes what is logged. */
static void log_failure(struct record_handle record, bool is_last)
{
    struct text line = TEXT(RECORD_LINE_MAX);

    text_add(&line, "# usb: the log was not saved: %s", usb_error());
    log_line("%s", line.data);
    if (is_last)
        record_append(record, slice_of(line.data));
}

/* The last save logs no step, because the log has ended. */
static bool save_if_due(struct record_handle record, enum save_time when)
{
    bool is_last = when == SAVE_LAST;

    record_for_each_new_line(record, &seen, see_line, NULL);
    if (!is_last) {
        struct record_place place = record_get_place(record);

        if (when == SAVE_IF_DUE && !is_due(record))
            return !last_try.failed;
        log_step("saving the log on the stick; disable=usb would leave that out");
        log_line(SAVE_PREFIX "test=%s cycle=%lu", *place.test ? place.test : "none", place.cycle);
    }
    last_try.failed = !save_now(record, is_last);
    last_try.was_made = true;
    last_try.sleeps = sleep_count();
    last_try.time_s = now_s();
    if (last_try.failed)
        log_failure(record, is_last);
    return !last_try.failed;
}

void log_file_init(const struct stick_info *stick)
{
    log_step("preparing to save the log on the stick; disable=usb would leave that out");
    if (stick_init(stick))
        recorder_set_log_saver(save_if_due);
    else
        log_note("usb: only the loader can save the log, after the restart: %s", usb_error());
}
