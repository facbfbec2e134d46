/* A console on firmware's framebuffer. Only a graphics driver could bring it back after S3. */
#pragma once

#include "kernel/boot_info.h"

void screen_console_add(const struct framebuffer *framebuffer);
