/* The boot menu. Its entries are the lines of boot/menu.txt, "title|words", as GRUB's are. */
#include "boot/uefi/loader.h"

#define TIMER_UNITS_PER_SECOND UINT64_C(10000000)

extern const char menu_entries[];

static bool get_entry(unsigned index, struct slice *title, struct slice *words)
{
    struct slice lines = slice_of(menu_entries);

    for (unsigned i = 0; slice_split(&lines, '\n', words) && words->length; i++)
        if (i == index)
            return slice_split(words, '|', title);
    return false;
}

static void show_menu(const struct framebuffer *screen, const char *footer)
{
    struct text page = TEXT(2048);
    struct slice title, words;

    text_add(&page, "\nptwake %s\n\n", PTWAKE_VERSION);
    for (unsigned i = 0; get_entry(i, &title, &words); i++)
        text_add(&page, "  %u  %.*s\n", i + 1, SLICE_ARGS(title));
    text_add(&page, "\nThe options in ptwake.cfg apply to each. The screen goes dark at the first\n"
                    "sleep: leave the machine on, and the stick in, until the verdict shows.\n\n");
    text_add(&page, "Press a number, or Enter for 1.\n%s\n", footer);
    show_page(screen, NULL, page.data);
}

void run_menu(struct boot_info *boot, bool countdown)
{
    struct text footer = TEXT(160);
    struct slice title, words;
    EFI_EVENT timer = NULL;

    if (countdown &&
        (!options.menu || EFI_ERROR(BS->CreateEvent(EVT_TIMER, 0, NULL, NULL, &timer))))
        return;
    if (countdown)
        text_add(&footer, "Entry 1 starts in %lu s; the space bar stops that.", options.menu);
    else
        text_add(&footer, "A used stick waits here, unless ptwake.cfg says again=yes.");
    show_menu(&boot->framebuffer, footer.data);
    if (countdown)
        BS->SetTimer(timer, TimerRelative, options.menu * TIMER_UNITS_PER_SECOND);
    for (CHAR16 key; (key = wait_for_key(countdown ? timer : NULL)) && key != '\r';) {
        if (get_entry(key - '1', &title, &words)) {
            add_words(boot, words);
            break;
        }
        if (key == ' ' && countdown) {
            countdown = false;
            show_menu(&boot->framebuffer, "");
        }
    }
    if (timer)
        BS->CloseEvent(timer);
}
