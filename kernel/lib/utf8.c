#include "kernel/lib/utf8.h"

static bool is_printable(uint32_t code)
{
    /* Controls; marks of direction and line separators; surrogates; the BOM; what is no character.
     */
    static const uint32_t refused[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0x2028, 0x202e}, {0x2066, 0x2069},
        {0xd800, 0xdfff}, {0xfeff, 0xfeff}, {0xfffe, 0xffff}, {0x110000, UINT32_MAX},
    };

    for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
        if (code >= refused[i][0] && code <= refused[i][1])
            return false;
    return true;
}

size_t utf8_printable_length(struct slice text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint32_t code = (uint8_t)text.data[0];
    size_t length = __builtin_clz(~(code << 24));

    if (!length)
        return is_printable(code);
    if (length == 1 || length > MIN(text.length, (size_t)4))
        return 0;
    code &= 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text.data[i] & 0x3f);
    }
    return code >= least[length] && is_printable(code) ? length : 0;
}
