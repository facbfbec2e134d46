/* A console on firmware's framebuffer. Only a graphics driver could bring it back after S3. */
#pragma once

#include "kernel/boot_info.h"

void screen_console_add(const struct framebuffer *framebuffer);

/* For a person at the machine: these go to no other console. Call them while nothing else logs. */
void screen_show_page(const char *text);
void screen_add_text(const char *text);
