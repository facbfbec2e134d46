/* The boot menu. Its entries are the lines of boot/menu.txt, "title|words", as GRUB's are. */
#include "boot/uefi/page.h"
#include "drivers/console/terminal.h"
#include "kernel/lib/string.h"
#include "kernel/options/syntax.h"

#define TIMER_UNITS_PER_SECOND UINT64_C(10000000)

enum { PAGE_MAX = 4096, WORDS_MAX = 1024 };

extern const char menu_entries[];

/* Enter stands for the first entry. */
static bool get_entry(CHAR16 key, struct slice *title, struct slice *words)
{
    struct slice lines = slice_of(menu_entries);

    for (CHAR16 number = '1'; slice_split(&lines, '\n', words) && words->length; number++)
        if (number == key || key == '\r')
            return slice_split(words, '|', title);
    return false;
}

static void show_menu(const struct framebuffer *screen, const char *prompt)
{
    struct text page = TEXT(PAGE_MAX);
    struct slice title, words;

    text_add(&page, "\nptwake %s\n\n", PTWAKE_VERSION);
    for (char key = '1'; get_entry(key, &title, &words); key++)
        text_add(&page, "  %c  %.*s\n", key, SLICE_ARGS(title));
    text_add(&page, "\nThe options in ptwake.cfg apply to each. The screen goes dark at the first\n"
                    "sleep: leave the machine on, and the stick in, until the verdict shows.\n\n");
    if (stick_advice())
        text_add(&page, HIGHLIGHT "%s\n\n", stick_advice());
    text_add(&page, "%s", prompt);
    show_page(screen, NULL, page.data);
}

/* Returns the first key, or Enter if none comes within menu= seconds. */
static CHAR16 count_down(void)
{
    struct text line = TEXT(80);
    EFI_EVENT timer;
    CHAR16 key = 0;

    if (EFI_ERROR(BS->CreateEvent(EVT_TIMER, 0, NULL, NULL, &timer)))
        return '\r';
    BS->SetTimer(timer, TimerPeriodic, TIMER_UNITS_PER_SECOND);
    for (uint64_t left = options.menu; left && !key; left--) {
        line.length = 0;
        text_add(&line, "\r" HIGHLIGHT "Entry 1 starts in %lu s; the space bar stops that. ", left);
        add_to_page(line.data);
        /* Other keys are ignored: noise on a serial port must not stop an unattended run. */
        while ((key = wait_for_key(timer)) && !(key < 0x80 && strchr(" \reE", key)) &&
               !get_entry(key, &(struct slice){0}, &(struct slice){0}))
            continue;
    }
    BS->CloseEvent(timer);
    add_to_page("\n");
    return key ?: '\r';
}

static void show_editor(const struct framebuffer *screen, struct slice title, const char *error,
                        const char *words)
{
    struct text page = TEXT(PAGE_MAX), others = TEXT(WORDS_MAX);

    options_format_changed(&options, &others);
    text_add(&page, "\n%.*s\n\nAlready set: %s\n\n", SLICE_ARGS(title),
             others.length ? others.data : "nothing");
    text_add(&page, "Type options for this run, such as cycles=20, with spaces between them.\n"
                    "Backspace erases, Enter starts the run, and Esc goes back to the menu.\n\n");
    if (*error)
        text_add(&page, HIGHLIGHT "%s\n\n", error);
    text_add(&page, "> ");
    show_page(screen, NULL, page.data);
    add_to_page(words);
}

/* True at Enter, and false at Esc. */
static bool edit_line(struct text *line)
{
    for (;;) {
        CHAR16 key = wait_for_key(NULL);

        if (key == '\r' || key == KEY_ESCAPE)
            return key == '\r';
        if (key == '\b' && line->length) {
            line->data[--line->length] = '\0';
            add_to_page("\b");
        } else if (isprint(key) && line->length + 1 < line->capacity) {
            text_add(line, "%c", key);
            add_to_page(&line->data[line->length - 1]);
        }
    }
}

/* Adds the entry's words as the user has changed them, once they are good. False at Esc. */
static bool edit_entry(struct boot_info *boot, struct slice title, struct slice words)
{
    struct text line = TEXT(WORDS_MAX), error = TEXT(OPTION_ERROR_MAX);
    static struct options tried;

    parse_options(boot);
    text_add(&line, "%.*s%s", SLICE_ARGS(words), words.length ? " " : "");
    do {
        show_editor(&boot->framebuffer, title, error.data, line.data);
        if (!edit_line(&line))
            return false;
        error.length = 0;
    } while (!options_parse_words(&tried, slice_of(line.data), &error));
    add_words(boot, slice_of(line.data));
    return true;
}

/* False if Esc leads back to the menu. */
static bool choose_and_edit(struct boot_info *boot)
{
    struct slice title, words;
    CHAR16 key;

    show_menu(&boot->framebuffer, "Edit the options of which entry? Press its number.\n");
    while ((key = wait_for_key(NULL)) != KEY_ESCAPE)
        if (get_entry(key, &title, &words))
            return edit_entry(boot, title, words);
    return false;
}

void run_menu(struct boot_info *boot, bool countdown)
{
    static const char prompt[] = "Press a number, Enter for 1, or E to edit the options first.\n";
    struct slice title, words;

    if (countdown && !options.menu)
        return;
    show_menu(&boot->framebuffer, prompt);
    if (!countdown)
        add_to_page("A used stick waits here, unless ptwake.cfg says again=yes.\n");
    for (CHAR16 key = countdown ? count_down() : 0; !get_entry(key, &title, &words);
         key = wait_for_key(NULL)) {
        if (tolower(key) == 'e' && choose_and_edit(boot))
            return;
        if (key == ' ' || tolower(key) == 'e')
            show_menu(&boot->framebuffer, prompt);
    }
    if (words.length)
        add_words(boot, words);
}
