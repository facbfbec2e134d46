// Built with: $(RECORD_SOURCES) kernel/lib/slice.c kernel/lib/text.c
/*
 * Any log, and any damage to the record that holds it. Each line of the input is a line of the log,
 * unless it starts with one of these:
 *
 *   *N...   the rest, N times over, where N is a byte
 *   !AAV    byte V goes to address AA of the record
 *   $       the checksums of the header are made right again, as no accident would
 */
#include <stdlib.h>
#include <string.h>

#include "kernel/record/outcome.h"
#include "tests/host/fuzz/fuzz.h"

struct history {
    bool damaged, has_pass_line, has_problem;
};

static void append(struct record_handle record, struct slice line, struct history *history)
{
    history->has_pass_line |= line_starts_with(line, "# end: status=0");
    history->has_problem |= line_starts_with(line, "not ok ");
    record_append(record, line);
}

static void reseal(struct record *record)
{
    record->run.checksum = record_checksum(&record->run, sizeof(record->run));
    for (size_t i = 0; i < 2; i++) {
        record->places[i].checksum = record_checksum(&record->places[i], sizeof(record->places[i]));
        record->extents[i].checksum =
            record_checksum(&record->extents[i], sizeof(record->extents[i]));
    }
}

static void obey(struct record_handle record, struct slice line, struct history *history)
{
    const uint8_t *bytes = (const uint8_t *)line.data;

    if (line.length >= 2 && *bytes == '*') {
        for (unsigned i = 0; i < bytes[1]; i++)
            append(record, (struct slice){line.data + 2, line.length - 2}, history);
    } else if (line.length == 4 && *bytes == '!') {
        ((uint8_t *)record.memory)[(bytes[1] << 8 | bytes[2]) % record.size] = bytes[3];
        history->damaged = true;
    } else if (line.length == 1 && *bytes == '$') {
        reseal(record.memory);
    } else {
        append(record, line, history);
    }
}

/* As the loader does at the next boot, and then as it does when only the variable is left. */
static void report(struct record_handle record, const struct history *history)
{
    struct short_verdict verdict, stand_in;
    bool was_open = record_close(record);

    verdict_of_record(record, &verdict);
    assert(verdict_valid(&verdict));
    assert(verdict.status != STATUS_PASS || record_intact(record));
    if (!history->damaged) {
        assert(record_intact(record) && (verdict.finished || !was_open));
        assert(verdict.status != STATUS_PASS ||
               (history->has_pass_line && !history->has_problem && !was_open));
    }

    record_create(record, &(struct record_run){0});
    record_from_verdict(record, &verdict, "");
    verdict_of_record(record, &stand_in);
    assert(stand_in.finished);
    assert(stand_in.status ==
           (verdict.finished && verdict.status == STATUS_FAIL ? STATUS_FAIL : STATUS_ERROR));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct record_handle record = {calloc(1, RECORD_SIZE_MIN), RECORD_SIZE_MIN};
    struct slice input = {(const char *)data, size}, line;
    struct history history = {0};

    record_create(record, &(struct record_run){0});
    while (slice_split(&input, '\n', &line))
        obey(record, line, &history);
    assert(record_intact(record) || history.damaged);
    report(record, &history);
    free(record.memory);
    return 0;
}
