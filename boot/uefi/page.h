/* Changing the page that show_page() has drawn. */
#pragma once

#include "boot/uefi/loader.h"

enum { KEY_ESCAPE = 0x1b };

/* Goes on where the page's text ended. A carriage return or a backspace moves back over it. */
void add_to_page(const char *text);
