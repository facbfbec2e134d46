#include "tests/harness/encoding.h"

#define CRC32_POLYNOMIAL UINT32_C(0xedb88320)

uint32_t crc32_add(uint32_t crc, const void *bytes, size_t size)
{
    crc = ~crc;
    for (const uint8_t *byte = bytes; size--; byte++) {
        crc ^= *byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (CRC32_POLYNOMIAL & -(crc & 1));
    }
    return ~crc;
}

void text_add_base64(struct text *text, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t at = 0; at < size; at += 3) {
        size_t count = MIN(size - at, (size_t)3);
        char word[] = "====";
        uint32_t group = 0;

        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++)
            word[i] = digits[group >> (18 - 6 * i) & 63];
        text_add(text, "%s", word);
    }
}
