/* The page that shows the verdict of the run before this boot. */
#include "boot/uefi/earlier.h"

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
