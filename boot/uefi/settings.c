/* Where the boot options come from: ptwake.cfg at the root of the stick, and the load options. */
#include "boot/uefi/loader.h"

#include <efishell.h>

#include "kernel/options/syntax.h"

static EFI_STATUS read_whole(EFI_FILE_HANDLE file, struct boot_info *boot)
{
    EFI_FILE_INFO *info = LibFileInfo(file);

    if (!info)
        return EFI_DEVICE_ERROR;
    boot->config_size = info->FileSize;
    FreePool(info);

    UINTN wanted = MIN(boot->config_size, sizeof(boot->config)), size = wanted;
    EFI_STATUS status = file->Read(file, &size, boot->config);

    return !EFI_ERROR(status) && size != wanted ? EFI_VOLUME_CORRUPTED : status;
}

EFI_STATUS read_config_file(EFI_FILE_HANDLE root, struct boot_info *boot)
{
    EFI_FILE_HANDLE file;

    if (!root)
        return EFI_SUCCESS;

    EFI_STATUS status = root->Open(root, &file, L"ptwake.cfg", EFI_FILE_MODE_READ, 0);

    if (!EFI_ERROR(status)) {
        status = read_whole(file, boot);
        file->Close(file);
    }
    return status == EFI_NOT_FOUND ? EFI_SUCCESS : status;
}

static void add_byte(struct boot_info *boot, unsigned byte)
{
    if (boot->command_line_size < sizeof(boot->command_line))
        boot->command_line[boot->command_line_size] = (char)byte;
    boot->command_line_size++;
}

/* From firmware's UCS-2 to UTF-8. */
static void add_character(struct boot_info *boot, CHAR16 c)
{
    if (c >= 0x800)
        add_byte(boot, 0xe0 | c >> 12);
    if (c >= 0x80)
        add_byte(boot, (c >= 0x800 ? 0x80 : 0xc0) | (c >> 6 & 0x3f));
    add_byte(boot, c >= 0x80 ? 0x80 | (c & 0x3f) : c);
}

void add_words(struct boot_info *boot, struct slice words)
{
    if (boot->command_line_size)
        add_byte(boot, ' ');
    for (size_t i = 0; i < words.length; i++)
        add_byte(boot, words.data[i]);
}

/* Puts back the quotes that the shell took off, since a label may have spaces. */
static void add_shell_argument(struct boot_info *boot, const CHAR16 *argument)
{
    add_words(boot, slice_of("\""));
    for (; *argument; argument++)
        add_character(boot, *argument);
    add_character(boot, '"');
}

/* iPXE and some boot managers put the program's own name first. No option starts like a path. */
static size_t program_name_length(const CHAR16 *text, size_t length)
{
    bool is_path = false;
    size_t end = 0;

    for (; end < length && text[end] != ' '; end++) {
        if (text[end] == '=')
            return 0;
        is_path |= text[end] == '.';
    }
    while (end < length && text[end] == ' ')
        end++;
    return is_path ? end : 0;
}

static bool secure_boot_is_on(void)
{
    UINT8 on = 0;
    UINTN size = sizeof(on);

    RT->GetVariable(L"SecureBoot", &EfiGlobalVariable, NULL, &size, &on);
    return on;
}

void read_load_options(EFI_HANDLE handle, const EFI_LOADED_IMAGE *image, struct boot_info *boot)
{
    EFI_SHELL_PARAMETERS_PROTOCOL *shell;
    const CHAR16 *text = image->LoadOptions;

    boot->secure_boot = secure_boot_is_on(); /* it limits the options that the kernel accepts */
    if (!EFI_ERROR(BS->HandleProtocol(handle, &(EFI_GUID)EFI_SHELL_PARAMETERS_PROTOCOL_GUID,
                                      (void **)&shell))) {
        for (UINTN i = 1; i < shell->Argc; i++)
            add_shell_argument(boot, shell->Argv[i]);
    } else if (image->LoadOptionsSize >= sizeof(*text) && text[0] >= ' ' && text[0] <= '~') {
        /* Anything else is a boot manager's binary data, such as the GUID of an automatic entry. */
        size_t length = StrnLen(text, image->LoadOptionsSize / sizeof(*text));

        for (size_t i = program_name_length(text, length); i < length; i++)
            add_character(boot, text[i]);
    }
}

void parse_options(const struct boot_info *boot)
{
    struct text unused = TEXT(1);

    options_set_defaults(&options);
    options_parse_file(&options,
                       (struct slice){boot->config, MIN(boot->config_size, sizeof(boot->config))},
                       &unused);
    options_parse_words(&options,
                        (struct slice){boot->command_line,
                                       MIN(boot->command_line_size, sizeof(boot->command_line))},
                        &unused);
}
