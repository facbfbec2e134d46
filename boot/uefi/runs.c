/* What this boot is for: to go on with a run, to report one, or to start one. */
#include "boot/uefi/earlier.h"
#include "boot/uefi/marked_files.h"
#include "boot/uefi/soak.h"
#include "drivers/clock/reset_mark.h"
#include "drivers/firmware/verdict_variable.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/power/phase.h"
#include "kernel/power/s4_cover.h"

enum { MICROSECONDS_PER_SECOND = 1000 * 1000 };

/* With less than this free on the stick, the log needs what is left. */
#define ROOM_FOR_EXTRAS (8 * MIB)

static struct earlier_run earlier;
static struct record_run next;

/* Otherwise the reset that ends the run could start the installed system. */
static void boot_this_again(void)
{
    UINT16 current, *order = LibGetVariable(L"BootOrder", &EfiGlobalVariable);
    UINTN size = sizeof(current);

    if (options.bootnext &&
        !EFI_ERROR(RT->GetVariable(L"BootCurrent", &EfiGlobalVariable, NULL, &size, &current)) &&
        (!order || *order != current))
        RT->SetVariable(L"BootNext", &EfiGlobalVariable, LASTING_VARIABLE, size, &current);
    if (order)
        FreePool(order);
}

/* 0 if firmware does not know the time. */
static uint64_t now_s(void)
{
    EFI_TIME now;

    if (EFI_ERROR(RT->GetTime(&now, NULL)))
        return 0;
    return days_since_year_0(now.Year, now.Month, now.Day) * SECONDS_IN_A_DAY +
           (now.Hour * UINT64_C(60) + now.Minute) * 60 + now.Second;
}

static uint64_t new_run_id(void)
{
    uint64_t entropy = read_tsc() ^ now_s() << 32;

    return random_next(&entropy) ?: 1;
}

/* Fails if the variable may still name an earlier run. */
static EFI_STATUS store_started(void)
{
    static struct short_verdict started;

    describe_start(&next, &started);
    write_started_file(earlier.stick, &started);
    return options.record == RECORD_ON ? verdict_variable_write(RT, &started) : earlier.deleting;
}

static bool has_room_for_extras(void)
{
    EFI_FILE_SYSTEM_INFO *info = earlier.stick ? LibFileSystemInfo(earlier.stick) : NULL;
    bool has_room = info && info->FreeSpace >= ROOM_FOR_EXTRAS;

    if (info)
        FreePool(info);
    return has_room;
}

/* All is written before the run, since the stick may never be booted again, or not here. */
static void prepare_stick(struct boot_info *boot, size_t log_size)
{
    boot->stick.run_id = next.id;
    if (feature_on(FEATURE_USB) &&
        marked_file_create(earlier.stick, MARKED_LOG, log_size + MARKED_LOG_RESERVE,
                           &boot->stick) &&
        options.state != STATE_S3)
        marked_file_create(earlier.stick, MARKED_IMAGE, S4_FILE_SIZE, &boot->stick);
    if (!has_room_for_extras())
        return;
    save_kernel(earlier.stick);
    if (!next.first_cycle) /* a soak that goes on after a hang has them in its first folder */
        write_firmware_folder(earlier.stick, boot->rsdp);
}

static void hand_over(struct boot_info *boot, struct record_handle record)
{
    boot->record = (uintptr_t)record.memory;
    boot->record_size = record.size;
    boot_this_again();
}

static void start_run(struct boot_info *boot)
{
    earlier_forget(&earlier);
    parse_options(boot);
    if (options.record == RECORD_OFF)
        return;

    struct record_handle record = allocate_record(options.logsize * KIB);

    if (!record.memory)
        return;
    next.id = new_run_id();
    next.start_s = next.start_s ?: now_s();
    next.words_size = MIN(boot->command_line_size, sizeof(next.words));
    memcpy(next.words, boot->command_line, next.words_size);
    next.variable_status = store_started();
    record_create(record, &next);
    prepare_stick(boot, record.size);
    hand_over(boot, record);
}

static void use_words(struct boot_info *boot, const char *words, size_t size)
{
    boot->command_line_size = 0;
    add_words(boot, (struct slice){words, size});
    parse_options(boot);
}

static void go_on_after_announced_reset(struct boot_info *boot, struct record_place place)
{
    place.phase = PHASE_BOOT; /* a second reset is not announced */
    record_set_place(earlier.ram, place);
    boot->stick.run_id = earlier.ram.memory->run.id;
    if (feature_on(FEATURE_USB))
        marked_file_find(MARKED_LOG, &boot->stick);
    hand_over(boot, earlier.ram);
}

static bool rtc_holds_reset_mark(void)
{
    BOOLEAN enabled, pending;
    EFI_TIME now, alarm;
    unsigned note;

    return !EFI_ERROR(RT->GetTime(&now, NULL)) &&
           !EFI_ERROR(RT->GetWakeupTime(&enabled, &pending, &alarm)) &&
           reset_mark_read(alarm.Hour * 3600 + alarm.Minute * 60 + alarm.Second,
                           (struct mark_date){now.Day, now.Hour}, &note);
}

/* An alarm can look like the mark by chance, so the variable must agree if the run keeps one. */
static bool reset_was_announced(void)
{
    bool under_way = earlier.has_variable && !earlier.verdict.finished;

    return (under_way || options.record != RECORD_ON) && rtc_holds_reset_mark();
}

static void use_stored_words(struct boot_info *boot)
{
    struct slice lines = slice_of(earlier.verdict.text), line;

    while (slice_split(&lines, '\n', &line))
        if (slice_skip(&line, WORDS_LINE) && lines.data)
            use_words(boot, line.data, line.length);
}

/* RAM may outlast a short S4. It then shows whether the kernel got as far as switching off. */
static bool may_be_back_from_s4(void)
{
    if (earlier.intact)
        return record_get_place(earlier.ram).phase == PHASE_POWER_OFF;
    return !earlier.verdict.finished;
}

static bool come_back_from_s4(struct boot_info *boot)
{
    next.id = boot->stick.run_id = earlier.verdict.run_id;
    if (!may_be_back_from_s4() || !s4_take_image(earlier.stick, next.id, boot))
        return false;
    use_stored_words(boot);
    free_record(earlier.ram);
    earlier.ram = (struct record_handle){0};
    earlier.intact = false;

    struct record_handle record = allocate_record(options.logsize * KIB);

    if (!record.memory)
        return boot->s4.is_return = false;
    record_create(record, &next);
    s4_refill_record(earlier.stick, record, boot);
    marked_file_find(MARKED_LOG, &boot->stick);
    hand_over(boot, record);
    return true;
}

/* The run keeps no record, or firmware cleared it. The kernel finds the mark too, and goes on. */
static void go_on_without_old_record(struct boot_info *boot)
{
    use_stored_words(boot);
    if (earlier_has_saved_log(&earlier))
        earlier_save(&earlier); /* the log's first part, which may hold a failure */
    start_run(boot);
    if (boot->record) {
        struct record_handle record = {(struct record *)boot->record, boot->record_size};
        struct record_place place = record_get_place(record);

        strcpy(place.test, "loader.run");
        record_set_place(record, place);
    }
}

/* `words` say where to go on. They are added after the record has stored the user's options. */
static void go_on_with_soak(struct boot_info *boot, const struct text *words)
{
    start_run(boot);
    add_words(boot, slice_of(words->data));
}

static void show_for_a_while(const struct boot_info *boot, const char *footer)
{
    earlier_show(&earlier, &boot->framebuffer, footer);
    BS->Stall(options.menu * MICROSECONDS_PER_SECOND);
}

/* Shows the earlier run's verdict. Returns whether a new run may start without a key press. */
static bool report(const struct boot_info *boot)
{
    /* A run that ends in a reset would otherwise follow itself for ever. */
    bool own_reset = earlier.ended && options.end != END_HALT;

    if (own_reset && options.end == END_POWEROFF && earlier_delivered(&earlier)) {
        show_for_a_while(boot, "The machine now switches off.");
        RT->ResetSystem(EfiResetShutdown, EFI_SUCCESS, 0, NULL);
    }
    if (!own_reset && options.again && earlier_delivered(&earlier)) {
        show_for_a_while(boot, "A new run follows.");
        return true;
    }
    if (!earlier_delivered(&earlier))
        boot_this_again(); /* the page asks for a reset */
    earlier_show(&earlier, &boot->framebuffer, "Switch off, or press Enter for the menu.");
    while (wait_for_key(NULL) != '\r')
        continue;
    return false;
}

/* Takes over the earlier run's options. True if that run goes on; if not, it has been saved. */
static bool continue_or_save_earlier(struct boot_info *boot)
{
    static struct record_run run;
    struct record_place place = {0};
    struct text words = TEXT(64);

    if (earlier.intact) {
        run = earlier.ram.memory->run;
        place = record_get_place(earlier.ram);
        use_words(boot, run.words, run.words_size);
    }
    if (place.phase == PHASE_ANNOUNCED_RESET) {
        go_on_after_announced_reset(boot, place);
        return true;
    }
    free_searched_pages();
    earlier_save(&earlier);
    if (!earlier_delivered(&earlier) || !soak_go_on(&run, place, now_s(), &next, &words))
        return false;
    show_for_a_while(boot, "The soak goes on.");
    go_on_with_soak(boot, &words);
    return true;
}

void prepare_run(EFI_FILE_HANDLE root, struct boot_info *boot)
{
    static char given[COMMAND_LINE_MAX];
    size_t given_size = boot->command_line_size;
    bool unattended;

    parse_options(boot);

    bool found = earlier_find(&earlier, root);

    if (found && come_back_from_s4(boot))
        return;
    if (!earlier.intact && reset_was_announced())
        return go_on_without_old_record(boot);
    if (found) {
        memcpy(given, boot->command_line, sizeof(given));
        if (continue_or_save_earlier(boot))
            return;
        unattended = report(boot);
        memcpy(boot->command_line, given, sizeof(given));
        boot->command_line_size = given_size;
    } else {
        unattended = options.again || given_size || !last_results_number(root);
    }
    /* Whoever gave options on a command line has already chosen. */
    if (!given_size || !unattended)
        run_menu(boot, unattended);
    start_run(boot);
}
