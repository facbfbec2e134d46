#include "drivers/usb/error.h"

#include "kernel/lib/string.h"
#include "kernel/lib/text.h"

static char message[200];

bool usb_fail(const char *format, ...)
{
    struct text text = TEXT(sizeof(message));

    text_add_caller_args(&text, format);
    memcpy(message, text.data, sizeof(message));
    return false;
}

const char *usb_error(void)
{
    return message;
}
