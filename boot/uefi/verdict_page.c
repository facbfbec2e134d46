/* The page that shows the verdict of the run before this boot. */
#include "boot/uefi/earlier.h"
#include "drivers/console/terminal.h"

static void add_saving(struct text *page, const struct earlier_run *run)
{
    if (run->ended && !run->whole_log)
        text_add(page, "The full log did not survive in RAM: only these lines are left.\n");
    if (!EFI_ERROR(run->saving)) {
        text_add(page, "Saved on the stick as results/%04u/results.ktap\n", run->number);
        return;
    }
    text_add(page, HIGHLIGHT "NOT SAVED: ");
    if (!run->stick)
        text_add(page, "ptwake was not started from a stick.\n");
    else if (run->saving == EFI_VOLUME_FULL)
        text_add(page, "the stick is full.\n");
    else if (run->saving == EFI_WRITE_PROTECTED)
        text_add(page, "the stick is read-only.\n");
    else
        text_add(page, "the stick cannot be written (UEFI status %#lx).\n", run->saving);
    if (!earlier_delivered(run))
        text_add(page, "To save it, put that right and press reset. A new run discards it.\n");
}

/* Firmware may copy the page to a serial port, where no line may pass for part of a log. */
static void add_line(struct text *page, struct slice line)
{
    const char *start = "";

    if (slice_skip(&line, "# covered: "))
        start = "scope: ";
    else if (slice_skip(&line, "# worst: "))
        start = HIGHLIGHT "finding: ";
    else if (slice_skip(&line, "not ok ") || slice_skip(&line, "ok "))
        start = HIGHLIGHT "test ";
    else if (slice_skip(&line, "Bail out! "))
        start = HIGHLIGHT;
    else if (slice_skip(&line, "# ptwake: "))
        start = "\nptwake: ";
    slice_skip(&line, "# ");
    text_add(page, "%s%.*s\n", start, SLICE_ARGS(line));
}

void earlier_show(const struct earlier_run *run, const struct framebuffer *screen,
                  const char *footer)
{
    struct text page = TEXT(sizeof(run->lines) + 1024);
    struct slice lines = slice_of(run->lines), line;

    text_add(&page, "The run before this boot ended with %s.\n\n",
             status_word(run->verdict.status));
    while (slice_split(&lines, '\n', &line))
        add_line(&page, line);
    add_saving(&page, run);
    text_add(&page, "%s", footer);
    show_page(screen, status_word(run->verdict.status), page.data);
}
