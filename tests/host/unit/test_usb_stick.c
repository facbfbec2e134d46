// Built with: drivers/usb/disk.c drivers/usb/error.c drivers/usb/stick.c tests/host/fuzz/marked.c
// Built with: $(RECORD_SOURCES) kernel/lib/slice.c kernel/lib/text.c
/*
 * Saving the log, against two disks that misbehave as real ones do and QEMU's does not. The first
 * is a clone with an earlier run's marks. The second is the stick, with a fragmented file.
 */
#include <string.h>

#include "drivers/usb/device.h"
#include "drivers/usb/log_file.c" /* NOLINT(bugprone-suspicious-include): to reset its state */
#include "drivers/usb/ports.h"
#include "drivers/usb/xhci.h"
#include "tests/host/fuzz/fuzz.h"
#include "tests/host/unit/unit.h"

enum { RUN_ID = 7, FILE_SECTORS = 700, DISK_SECTORS = 1024, CLONE = 0, STICK = 1 };
enum { READ = 0x28, WRITE = 0x2a };

/* Those up to BUSY are within a disk's rights. From SHORT_DATA on it does not do as it was told. */
enum quirk {
    NONE,
    STALLED_STATUS,
    EMPTY_STATUS,
    WRONG_RESIDUE,
    BUSY,
    SHORT_DATA,
    STATUS_FOR_DATA,
    STALLED_DATA,
    LOST_DATA,
    SILENCE,
    WRONG_TAG,
    PHASE_ERROR,
    POWER_CUT,
    QUIRKS
};

static struct marked_sector disks[2][DISK_SECTORS], fresh[2][DISK_SECTORS];
static struct stick_info stick;
static _Alignas(8) char record_memory[128 * KIB];
static const struct record_handle record = {(void *)record_memory, sizeof(record_memory)};
static uint64_t random_state, clock_ns, quirk_odds, saves;
static enum quirk worst_quirk;
static unsigned sleeps;
static bool powered, controller_runs;
static char last_note[LOG_LINE_MAX];

static struct {
    struct marked_sector *sectors;
    enum { WANTS_COMMAND, WANTS_DATA, HAS_STATUS, HUNG } state;
    enum quirk quirk;
    uint8_t wrapper[31], sense_key;
    bool failed;
} device;

struct options options;

/* What the driver stands on. */
/* clang-format off */
uint64_t clock_now_ns(void) { return clock_ns; }
void watchdog_feed(void) { clock_ns += 10 * MILLISECOND; }
struct deadline deadline_in(uint64_t ns) { return (struct deadline){clock_ns, ns}; }
bool deadline_passed(struct deadline deadline) { return clock_ns - deadline.start > deadline.ticks; }
unsigned sleep_count(void) { return sleeps; }
void recorder_set_log_saver(typeof(save_if_due) *save) { assert_non_null(save); }
void log_step(const char *format, ...) { saves += strncmp(format, "saving", 6) == 0; }
bool xhci_init(struct pci_address address) { return address.device == 20; }
bool xhci_start(void) { return controller_runs = true; }
void xhci_stop(void) { controller_runs = false; }
bool device_init(void) { return true; }
void device_detach(void) { device.state = HUNG; }
unsigned device_count_units(void) { return 1; }
/* clang-format on */

void *xhci_allocate(size_t size)
{
    static uint64_t page[PAGE_SIZE / 8], buffer[64 * KIB / 8];

    return size == PAGE_SIZE ? page : buffer;
}

void log_line(const char *format, ...)
{
    struct text line = TEXT(LOG_LINE_MAX);

    text_add_caller_args(&line, format);
    if (strncmp(line.data, "# usb: ", 7) == 0)
        memcpy(last_note, line.data, sizeof(last_note));
    else
        record_append(record, slice_of(line.data));
}

void log_note(const char *format, ...)
{
    fail_msg("%s", format);
}

bool ports_search(unsigned *number, bool (*accept)(unsigned number, unsigned speed))
{
    return accept(*number = CLONE, SPEED_HIGH) || accept(*number = STICK, SPEED_HIGH);
}

bool device_attach(unsigned port, unsigned speed)
{
    device = (typeof(device)){.sectors = disks[port]};
    return speed;
}

static bool has_quirk(enum quirk quirk)
{
    bool has = device.quirk == quirk;

    if (has)
        device.quirk = NONE;
    return has;
}

static void take_command(const void *wrapper, size_t size)
{
    assert_int_equal(size, sizeof(device.wrapper));
    assert_memory_equal(memcpy(device.wrapper, wrapper, size), "USBC", 4);
    device.quirk = random_below(&random_state, quirk_odds)
                       ? NONE
                       : random_below(&random_state, worst_quirk + 1);
    device.failed = has_quirk(BUSY) && !device.wrapper[15];
    if (device.failed)
        device.sense_key = 6;
    device.state =
        device.wrapper[8] || device.wrapper[9] || device.wrapper[10] ? WANTS_DATA : HAS_STATUS;
}

static enum transfer give_status(uint8_t *into, size_t *size)
{
    if (has_quirk(STALLED_STATUS))
        return TRANSFER_STALLED;
    *size = has_quirk(EMPTY_STATUS) ? 0 : 13;
    if (!*size)
        return TRANSFER_DONE;
    memcpy(into, "USBS\0\0\0\0\0\0\0", 12);
    memcpy(into + 4, device.wrapper + 4, 4);
    into[8] = has_quirk(WRONG_RESIDUE);
    into[12] = device.failed;
    device.state = WANTS_COMMAND;
    if (device.quirk == WRONG_TAG || device.quirk == PHASE_ERROR) {
        into[device.quirk == WRONG_TAG ? 4 : 12] += 2;
        device.state = HUNG;
    }
    return TRANSFER_DONE;
}

/* The power goes after some of the sectors, in any order, and leaves one of them half written. */
static void write_torn(struct marked_sector *to, const struct marked_sector *from, size_t count)
{
    size_t torn = random_below(&random_state, count);

    for (size_t i = 0; i < count; i++)
        memcpy(to + i, from + i, i == torn ? 100 : random_below(&random_state, 2) * SECTOR_SIZE);
    powered = false;
}

static enum transfer move_data(uint8_t *data, size_t *size)
{
    const uint8_t *command = device.wrapper + 15;
    struct marked_sector *sectors = device.sectors + (command[4] << 8 | command[5]);

    device.state = HAS_STATUS;
    if (command[0] == READ && has_quirk(STATUS_FOR_DATA))
        return give_status(data, size);
    if (has_quirk(STALLED_DATA)) {
        device.failed = true;
        return TRANSFER_STALLED;
    }
    if (has_quirk(SHORT_DATA))
        *size /= 2;
    if (has_quirk(LOST_DATA))
        return TRANSFER_DONE;
    if (command[0] == READ)
        memcpy(data, sectors, *size);
    else if (command[0] == WRITE && has_quirk(POWER_CUT))
        write_torn(sectors, (void *)data, command[8]);
    else if (command[0] == WRITE)
        memcpy(sectors, data, *size);
    else if (command[0] == 0x03)
        data[2] = device.sense_key;
    else if (command[0] == 0x25)
        data[6] = SECTOR_SIZE >> 8;
    return TRANSFER_DONE;
}

/* A disk that is out of step could take a command for data, so nothing may be sent to it. */
enum transfer device_transfer(enum usb_direction direction, void *data, size_t *size)
{
    assert_true(controller_runs && device.state != HUNG);
    if (!powered || has_quirk(SILENCE)) {
        device.state = HUNG;
        usb_fail("the device did not answer");
        return TRANSFER_FAILED;
    }
    if (device.state == WANTS_DATA) {
        assert_int_equal(direction, device.wrapper[12] >> 7);
        return move_data(data, size);
    }
    assert_int_equal(direction, device.state == HAS_STATUS);
    if (device.state == HAS_STATUS)
        return give_status(data, size);
    take_command(data, *size);
    return TRANSFER_DONE;
}

static struct marked_sector *file_sector(unsigned disk, uint32_t index)
{
    return &disks[disk][marked_locate(&stick.files[MARKED_LOG], index).first];
}

static void start_run(uint64_t seed, enum quirk worst, uint64_t odds)
{
    struct marked_file *file = &stick.files[MARKED_LOG];

    stick = (struct stick_info){.run_id = RUN_ID, .device = 20};
    random_state = seed;
    for (uint32_t left = FILE_SECTORS, first = 1, count; left; left -= count, first += count + 1) {
        count = 1 + random_below(&random_state, 1 << random_below(&random_state, 9));
        count = MIN(count, left);
        file->extents[file->extent_count++] = (struct marked_extent){first, count};
    }
    stick.checksum = record_checksum(&stick, sizeof(stick));
    memset(disks, 0, sizeof(disks));
    for (unsigned disk = CLONE; disk <= STICK; disk++)
        for (struct marked_position at = {0}; at.index < FILE_SECTORS;)
            marked_seal(file_sector(disk, at.index), RUN_ID - 1 + disk, &at);
    memcpy(fresh, disks, sizeof(disks));

    worst_quirk = worst;
    quirk_odds = odds;
    powered = true;
    clock_ns = saves = sleeps = unsaved_bytes = unsaved_failure = 0;
    position = (struct marked_position){0};
    saved = seen = (struct record_cursor){0};
    memset(&last_try, 0, sizeof(last_try));
    record_create(record, &(struct record_run){.id = RUN_ID});
    log_file_init(&stick);
    log_line("KTAP version 1");
}

static struct slice saved_log(void)
{
    static char log[FILE_SECTORS * MARKED_DATA_MAX + 1];
    struct marked_position at = {0};

    for (const struct marked_sector *sector;
         at.index < FILE_SECTORS &&
         marked_accept(sector = file_sector(STICK, at.index), RUN_ID, &at);)
        memcpy(log + sector->offset, sector->data, sector->length);
    log[at.offset] = '\0';
    return (struct slice){log, at.offset};
}

static void collect(struct slice line, void *text)
{
    text_add(text, "%.*s\n", SLICE_ARGS(line));
}

static const char *whole_log(void)
{
    static char log[2 * sizeof(record_memory)];
    struct text text = text_in(log, sizeof(log));

    record_for_each_line(record, collect, &text);
    return log;
}

static void log_lines(uint64_t count)
{
    while (count--)
        log_line("# %0*lu", (int)random_below(&random_state, 200), count);
}

static void assert_no_other_byte_changed(void)
{
    static struct marked_sector restored[DISK_SECTORS];

    memcpy(restored, disks[STICK], sizeof(restored));
    for (uint32_t index = 0; index < FILE_SECTORS; index++) {
        size_t at = file_sector(STICK, index) - disks[STICK],
               mark = offsetof(struct marked_sector, offset);

        memcpy((char *)&restored[at] + mark, (char *)&fresh[STICK][at] + mark, SECTOR_SIZE - mark);
    }
    assert_true(!memcmp(restored, fresh[STICK], sizeof(restored)));
    assert_true(!memcmp(disks[CLONE], fresh[CLONE], sizeof(restored)));
}

UNIT_TEST(a_disk_within_its_rights_gets_the_whole_log)
{
    for (uint64_t seed = 1; seed <= 30; seed++) {
        start_run(seed, BUSY, 1);
        for (int save = 0; save < 3; save++, clock_ns += INTERVAL_S * SECOND) {
            log_lines(random_below(&random_state, 250));
            assert_true(save_if_due(record, save == 2 ? SAVE_LAST : SAVE_IF_DUE));
            assert_string_equal(saved_log().data, whole_log());
        }
        assert_no_other_byte_changed();
    }
}

UNIT_TEST(no_fault_or_power_cut_loses_what_was_saved_or_changes_another_byte)
{
    unsigned successes = 0, failures = 0, cuts = 0;

    for (uint64_t seed = 1; seed <= 200; seed++) {
        start_run(seed, POWER_CUT, 2 + seed % 20);
        for (size_t safe = 0; powered && saves < 6; clock_ns += INTERVAL_S * SECOND) {
            log_lines(random_below(&random_state, 100));

            bool worked = save_if_due(record, SAVE_IF_DUE);
            struct slice log = saved_log();

            safe = worked ? strlen(whole_log()) : safe;
            assert_true(log.length >= safe && !strncmp(log.data, whole_log(), log.length));
            assert_false(controller_runs);
            ++*(worked ? &successes : &failures);
        }
        cuts += !powered;
        assert_no_other_byte_changed();
    }
    assert_true(successes > 100 && failures > 100 && cuts > 5);
}

static void assert_refused(const char *why)
{
    memcpy(fresh, disks, sizeof(disks));
    log_lines(20);
    assert_false(save_if_due(record, SAVE_IF_DUE));
    assert_non_null(strstr(last_note, why));
    assert_true(!memcmp(disks, fresh, sizeof(disks)));
}

UNIT_TEST(nothing_is_written_without_its_mark)
{
    static const size_t fields[] = {offsetof(struct marked_sector, magic),
                                    offsetof(struct marked_sector, run_id),
                                    offsetof(struct marked_sector, index)};

    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        start_run(1, NONE, 1);
        assert_true(save_if_due(record, SAVE_IF_DUE));
        ((char *)file_sector(STICK, position.index))[fields[i]] ^= 1;
        sleeps++;
        assert_refused("does not carry this run's mark");
    }
}

UNIT_TEST(nothing_is_written_after_damage_in_ram)
{
    start_run(1, NONE, 1);
    stick.files[MARKED_LOG].extents[1].first++;
    assert_refused("the list of the file's sectors was overwritten in RAM");
    start_run(1, NONE, 1);
    record_memory[RECORD_LOG_OFFSET] ^= 1;
    assert_refused("the record was overwritten in RAM");
}

static bool makes_a_save(void)
{
    uint64_t before = saves;

    save_if_due(record, SAVE_IF_DUE);
    return saves > before;
}

UNIT_TEST(it_saves_at_the_start_the_first_wake_a_failure_and_after_five_minutes)
{
    start_run(1, NONE, 1);
    options.sleep = 100;
    assert_true(makes_a_save() && !makes_a_save());
    sleeps++;
    assert_true(makes_a_save());
    log_line("ok 1 a");
    assert_false(makes_a_save());
    log_line("not ok 2 b # FAIL");
    assert_true(makes_a_save() && !makes_a_save());
    sleeps += 2;
    clock_ns += 99 * SECOND;
    assert_false(makes_a_save());
    clock_ns += SECOND;
    assert_true(makes_a_save());
    log_lines(400);
    assert_true(makes_a_save()); /* before the record would lose lines */
}

UNIT_TEST(a_log_that_outgrows_the_record_and_the_file_keeps_its_results_and_its_end)
{
    struct short_verdict verdict = {0};

    start_run(1, NONE, 1);
    log_line("1..30");
    for (int test = 1; test <= 30; test++) {
        log_line("ok %d a", test);
        log_lines(test % 10 ? 200 : 2000);
        assert_true(save_if_due(record, SAVE_IF_DUE));
    }
    log_line("# end: status=0");
    assert_true(save_if_due(record, SAVE_LAST));
    assert_non_null(strstr(saved_log().data, "\n# dropped: lines="));
    record_create(record, &(struct record_run){0});
    assert_false(record_from_saved_log(record, saved_log(), &verdict));
    verdict_of_record(record, &verdict);
    assert_int_equal(verdict.status, STATUS_PASS);
}

UNIT_TEST(a_damaged_file_gives_the_log_up_to_the_damage_and_no_pass)
{
    for (uint64_t seed = 1, random = 1; seed <= 300; random = ++seed) {
        char input[1500];
        struct text log = text_in(input + 4, sizeof(input) - 4);

        text_add(&log, "KTAP version 1\n1..1\n# %0*d\nok 1 a\n# end: status=0\n",
                 (int)random_below(&random, 1000), 0);
        for (size_t i = 0; i < 4; i++)
            input[i] = (char)random_below(&random, i == 1 ? 8 : 256);
        LLVMFuzzerTestOneInput((const uint8_t *)input, log.length + 4);
    }
}
