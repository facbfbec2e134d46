/* The loader's screens, and its keyboard. */
#include "boot/uefi/page.h"

#include "drivers/console/terminal.h"

enum { STALE_KEYS_MAX = 64 };

static struct terminal terminal;

static void set_colour(SIMPLE_TEXT_OUTPUT_INTERFACE *console, enum colour colour)
{
    static const INT32 attributes[] = {
        [COLOUR_WHITE] = EFI_LIGHTGRAY, [COLOUR_GREEN] = EFI_LIGHTGREEN,
        [COLOUR_RED] = EFI_LIGHTRED,    [COLOUR_YELLOW] = EFI_YELLOW,
        [COLOUR_CYAN] = EFI_LIGHTCYAN,
    };

    if (console->Mode->Attribute != attributes[colour])
        console->SetAttribute(console, attributes[colour]);
}

static void print(SIMPLE_TEXT_OUTPUT_INTERFACE *console, const char *text)
{
    struct utf8_decoder decoder = {0};

    for (; *text; text++) {
        uint32_t code = utf8_decode(&decoder, *text);

        if (*text == *HIGHLIGHT) {
            set_colour(console, COLOUR_YELLOW);
        } else if (code == '\n') {
            console->OutputString(console, L"\r\n");
            set_colour(console, COLOUR_WHITE);
        } else if (code == '\b') {
            console->OutputString(console, L"\b \b");
        } else {
            console->OutputString(console, (CHAR16[]){code > UINT16_MAX ? '?' : code, 0});
        }
    }
}

void show_page(const struct framebuffer *screen, const char *banner, const char *text)
{
    EFI_INPUT_KEY key;

    /* Discard the keys that were typed before this page appeared. */
    for (int i = 0; ST->ConIn && i < STALE_KEYS_MAX; i++)
        if (EFI_ERROR(ST->ConIn->ReadKeyStroke(ST->ConIn, &key)))
            break;
    /* Firmware's console also reaches serial ports and other screens, but is tiny on a 4K panel. */
    if (ST->ConOut) {
        ST->ConOut->ClearScreen(ST->ConOut);
        ST->ConOut->EnableCursor(ST->ConOut, FALSE);
        if (banner) {
            set_colour(ST->ConOut, verdict_colour(banner));
            print(ST->ConOut, "ptwake: ");
            print(ST->ConOut, banner);
            print(ST->ConOut, "\n\n");
        }
        print(ST->ConOut, text);
    }
    if (terminal_bytes(screen)) {
        terminal_open(&terminal, screen, (void *)screen->address);
        terminal_page(&terminal, banner, text);
    }
}

static bool is_serial_port(EFI_HANDLE device)
{
    for (EFI_DEVICE_PATH *node = DevicePathFromHandle(device); node && !IsDevicePathEnd(node);
         node = NextDevicePathNode(node))
        if (DevicePathType(node) == MESSAGING_DEVICE_PATH && DevicePathSubType(node) == MSG_UART_DP)
            return true;
    return false;
}

static void print_on_serial_ports(const char *text)
{
    EFI_HANDLE *handles;
    UINTN count;
    void *console;

    if (EFI_ERROR(LibLocateHandle(ByProtocol, &TextOutProtocol, NULL, &count, &handles)))
        return;
    for (UINTN i = 0; i < count; i++)
        if (is_serial_port(handles[i]) &&
            !EFI_ERROR(BS->HandleProtocol(handles[i], &TextOutProtocol, &console)))
            print(console, text);
    FreePool(handles);
}

void add_to_page(const char *text)
{
    if (terminal.pixels) {
        print_on_serial_ports(text); /* firmware's whole console would draw over the page */
        while (*text)
            terminal_put(&terminal, *text++);
    } else if (ST->ConOut) {
        print(ST->ConOut, text);
    }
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
        else if (key.ScanCode == SCAN_ESC || key.ScanCode == SCAN_DELETE)
            key.UnicodeChar = key.ScanCode == SCAN_ESC ? KEY_ESCAPE : '\b';
    BS->CloseEvent(poll);
    return key.UnicodeChar;
}
