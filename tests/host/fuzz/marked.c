// Built with: $(RECORD_SOURCES) kernel/lib/slice.c kernel/lib/text.c
/*
 * Any log in a marked file, and any damage to it. The input starts with the length of each sector's
 * text, and with the address (two bytes) and the bits of a byte to flip. The rest is the log.
 */
#include <stdlib.h>
#include <string.h>

#include "kernel/record/outcome.h"
#include "tests/host/fuzz/fuzz.h"

enum { RUN_ID = 7, SECTORS = 64, SETTINGS = 4 };

/* As the loader does at the next boot. */
static void report(struct slice log)
{
    struct record_handle record = {malloc(4 * RECORD_SIZE_MIN), 4 * RECORD_SIZE_MIN};
    struct short_verdict started = {0}, verdict;

    record_create(record, &(struct record_run){0});

    bool stops = record_from_saved_log(record, log, &started);

    verdict_of_record(record, &verdict);
    assert(verdict.finished && !(stops && verdict.status == STATUS_PASS));
    free(record.memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct marked_sector file[SECTORS];
    static char log[SECTORS * MARKED_DATA_MAX];
    struct marked_position written = {0}, read = {0};

    if (size < SETTINGS)
        return 0;
    memset(file, 0, sizeof(file));
    for (struct marked_sector *sector = file; sector < file + SECTORS; sector++) {
        sector->length = MIN(size - SETTINGS - written.offset, MARKED_DATA_MAX - (size_t)data[0]);
        memcpy(sector->data, data + SETTINGS + written.offset, sector->length);
        marked_seal(sector, RUN_ID, &written);
    }

    size_t damaged_at = (data[1] << 8 | data[2]) % sizeof(file);
    size_t expected = data[3] ? file[damaged_at / SECTOR_SIZE].offset : written.offset;

    ((uint8_t *)file)[damaged_at] ^= data[3];
    for (const struct marked_sector *sector = file;
         sector < file + SECTORS && marked_accept(sector, RUN_ID, &read); sector++)
        memcpy(log + sector->offset, sector->data, sector->length);
    assert(read.offset == expected && memcmp(log, data + SETTINGS, expected) == 0);
    report((struct slice){log, expected});
    return 0;
}
