/* Binary data in a text log. */
#pragma once

#include "kernel/lib/text.h"

/* zlib's CRC-32. Pass 0, or the result for the bytes before these. */
uint32_t crc32_add(uint32_t crc, const void *bytes, size_t size);

/* As in RFC 4648, with padding. */
void text_add_base64(struct text *text, const uint8_t *bytes, size_t size);
