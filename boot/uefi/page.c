/* The loader's screens, and its keyboard. */
#include "boot/uefi/loader.h"
#include "drivers/console/terminal.h"

enum { STALE_KEYS_MAX = 64 };

/* Firmware's console also reaches serial ports and other screens, but is tiny on a 4K panel. */
static void print_through_firmware(const char *banner, const char *text)
{
    if (!ST->ConOut)
        return;
    ST->ConOut->ClearScreen(ST->ConOut);
    ST->ConOut->EnableCursor(ST->ConOut, FALSE);
    if (banner)
        Print(L"ptwake: %a\n\n", banner);
    for (; *text; text++)
        ST->ConOut->OutputString(ST->ConOut, *text == '\n' ? L"\r\n" : (CHAR16[]){*text, 0});
}

/* Returns whether it all fitted on the screen. */
static bool draw(const struct framebuffer *screen, const char *banner, const char *text)
{
    static struct terminal terminal;

    terminal_open(&terminal, screen, (void *)screen->address);
    if (banner)
        terminal_banner(&terminal, banner);
    for (; text[0] && text[1]; text++) /* the last line end could only make it scroll */
        terminal_put(&terminal, *text);
    return !terminal.scrolled;
}

void show_page(const struct framebuffer *screen, const char *banner, const char *text)
{
    EFI_INPUT_KEY key;

    /* Discard the keys that were typed before this page appeared. */
    for (int i = 0; ST->ConIn && i < STALE_KEYS_MAX; i++)
        if (EFI_ERROR(ST->ConIn->ReadKeyStroke(ST->ConIn, &key)))
            break;
    print_through_firmware(banner, text);
    if (terminal_bytes(screen) && !draw(screen, banner, text))
        draw(screen, NULL, text);
}

CHAR16 wait_for_key(EFI_EVENT timer)
{
    enum { POLL_100NS = 500 * 1000 };
    EFI_INPUT_KEY key = {0};
    EFI_EVENT poll;
    UINTN index;

    /* Polled, since a machine with no keyboard may have no event for one. */
    BS->CreateEvent(EVT_TIMER, 0, NULL, NULL, &poll);
    BS->SetTimer(poll, TimerPeriodic, POLL_100NS);
    while (!key.UnicodeChar && !(timer && BS->CheckEvent(timer) != EFI_NOT_READY))
        if (!ST->ConIn || EFI_ERROR(ST->ConIn->ReadKeyStroke(ST->ConIn, &key)))
            BS->WaitForEvent(1, &poll, &index);
    BS->CloseEvent(poll);
    return key.UnicodeChar;
}
