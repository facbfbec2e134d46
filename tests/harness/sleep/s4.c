/*
 * ACPI S4, suspend to disk. Between the syscore callbacks the kernel makes its image, writes it to
 * the stick and switches the machine off. The proof is that this sleep then ends in that image,
 * which only the next boot's loader can bring back, and only once.
 */
#include "tests/harness/sleep/s4.h"

#include "drivers/acpi/s4.h"
#include "drivers/usb/stick.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "kernel/power/hibernate.h"
#include "kernel/record/recorder.h"
#include "tests/harness/sleep/image.h"

static const struct marked_position file_start = {.kind = MARKED_IMAGE};

static struct attempt {
    struct cycle *cycle;
    struct text *why;
    bool stored, restored;
} attempt;

static const char *unavailable(void)
{
    static char reason[TEST_TEXT_MAX];
    struct text text = text_in(reason, sizeof(reason));

    if (acpi_s4_unavailable())
        return acpi_s4_unavailable();
    if (!recorder_run() || !feature_on(FEATURE_USB))
        return "S4 needs the UEFI loader, its record and the kernel's stick driver: boot the stick "
               "by UEFI, with neither record=off nor disable=usb";
    if (!stick_room(file_start))
        text_add(&text, "S4 needs %lu MiB on the stick for its image: %s", S4_FILE_SIZE / MIB,
                 stick_obstacle());
    else if (!s4_map_fits)
        text_add(&text, "firmware's memory map has more than %d ranges", S4_OUTLINE_MAX);
    else if (sleep_count() >= S4_SLEEPS_MAX)
        text_add(&text,
                 "this run has been through S4 %d times, and stops there to spare firmware's "
                 "flash",
                 S4_SLEEPS_MAX);
    return text.length ? reason : NULL;
}

static bool open(struct test *t)
{
    static bool announced;
    struct memory_range record[RECORD_PARTS];
    uint64_t growth = IMAGE_GROWTH_BYTES;

    if (!announced)
        finding_log_checked(FINDING_MEMORY_MAP, "gone,new");
    announced = true;
    recorder_parts_in_use(record);
    for (size_t i = 0; i < RECORD_PARTS; i++)
        growth += record[i].end - record[i].start;
    if (acpi_s4_open()) {
        if (hibernate_reserve(growth))
            return true;
        acpi_s4_close();
    }
    test_skip(t, "too little RAM is free below 4 GiB to hold the image");
    return false;
}

static void close(void)
{
    hibernate_release();
    acpi_s4_close();
}

/* A restored kernel knows of no later save, so the log is saved before the image is made. */
static void before_cycle(struct cycle *cycle)
{
    (void)cycle;
    log_line(S4_PREFIX "%u", sleep_count() + 1);
    recorder_save_now();
}

static void add_image(void *context)
{
    const struct hibernation_image *image = context;

    stick_add(&s4_this_boot, sizeof(s4_this_boot));
    stick_add(image, HIBERNATION_IMAGE_HEADER_SIZE + image->data_size);
}

static bool store(struct text *error)
{
    struct hibernation_image *image = hibernate_seal(0);
    uint64_t size = sizeof(s4_this_boot) + HIBERNATION_IMAGE_HEADER_SIZE + image->data_size;
    struct marked_position at = file_start;

    s4_this_boot.wake = sleep_count() + 1;
    s4_this_boot.home = virt_to_phys(image);
    s4_this_boot.checksum = record_checksum(&s4_this_boot, sizeof(s4_this_boot));
    if (size > stick_room(file_start)) {
        text_add(error, "the image of %lu KiB does not fit its file on the stick", size / KIB);
        return false;
    }
    attempt.stored = true; /* at least in part */
    if (stick_save(&at, add_image, image))
        return true;
    text_add(error, "the image was not written to the stick: %s", usb_error());
    return false;
}

static void add_no_image(void *context)
{
    (void)context;
    stick_add("", 1);
}

static void make_image_and_power_off(unsigned seconds, struct text *error)
{
    acpi_s4_save(seconds);
    attempt.restored = true;

    bool made = hibernate_make_image(pages_to_leave_out(attempt.cycle->watch), true);

    attempt.restored = false; /* the kernel in the image never gets here */
    if (made)
        acpi_s4_power_off(store, seconds, error);
    else
        text_add(error, "the memory in use is too large for the image, or lies above 4 GiB");
}

static void after_restore(struct cycle *cycle, const struct probe_point *point)
{
    if (point != &probe_wake_first)
        return;
    s4_this_boot.boot_count = hibernate_restored_mark();
    acpi_s4_restore(attempt.why);
    refill_after_boot(cycle);
}

static bool enter(struct cycle *cycle, struct text *why)
{
    struct platform_sleep_ops ops = *sleep_platform();
    struct marked_position at = file_start;

    ops.prepare = acpi_s4_prepare;
    ops.enter = make_image_and_power_off;
    attempt = (struct attempt){.cycle = cycle, .why = why};
    if (!recorder_saves_on_stick()) {
        text_add(why, "the log could not be saved on the stick, and S4 would lose it");
        return false;
    }
    if (sleep_through(&ops, options.sleep, why))
        return attempt.restored && !why->length;
    /* The power stayed on. A later boot must not take the image for one that went through S4. */
    if (attempt.stored)
        stick_save(&at, add_no_image, NULL);
    recorder_save_now();
    return false;
}

const struct sleep_state state_s4 = {
    .name = "S4",
    .title = "S4",
    .most_cycles = S4_CYCLES_MAX,
    .loses_memory = true,
    .unavailable = unavailable,
    .open = open,
    .close = close,
    .before_cycle = before_cycle,
    .enter = enter,
    .at_probe = after_restore,
};
