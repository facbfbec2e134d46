#include "kernel/lib/text.h"

#include "kernel/lib/string.h"

struct conversion {
    bool left, zero, prefix, wide;
    int width;
    int precision; /* negative if not given */
};

struct text text_in(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct text){.data = buffer, .capacity = capacity};
}

static void put(struct text *text, char c)
{
    if (text->length + 1 < text->capacity) {
        text->data[text->length++] = c;
        text->data[text->length] = '\0';
    }
}

static void repeat(struct text *text, char c, int count)
{
    while (count-- > 0)
        put(text, c);
}

/* Writes `lead`, `zeros` zeros and `body`, padded with spaces to the field's width. */
static void put_field(struct text *text, const struct conversion *how, const char *lead, int zeros,
                      const char *body, int length)
{
    int spaces = how->width - (int)strlen(lead) - zeros - length;

    repeat(text, ' ', how->left ? 0 : spaces);
    while (*lead)
        put(text, *lead++);
    repeat(text, '0', zeros);
    for (int i = 0; i < length; i++)
        put(text, body[i]);
    repeat(text, ' ', how->left ? spaces : 0);
}

static void put_number(struct text *text, const struct conversion *how, const char *lead,
                       uint64_t value, const char *alphabet)
{
    char digits[20];
    size_t base = strlen(alphabet);
    int length = 0, least = how->precision;

    for (; value; value /= base)
        digits[sizeof(digits) - ++length] = alphabet[value % base];
    if (least < 0)
        least = how->zero && !how->left ? MAX(how->width - (int)strlen(lead), 1) : 1;
    put_field(text, how, lead, MAX(least - length, 0), digits + sizeof(digits) - length, length);
}

static int read_count(const char **format, va_list *args)
{
    int count = 0;

    if (**format == '*') {
        ++*format;
        return va_arg(*args, int);
    }
    while (isdigit(**format))
        count = count * 10 + *(*format)++ - '0';
    return count;
}

static struct conversion read_conversion(const char **format, va_list *args)
{
    struct conversion how = {.precision = -1};

    for (; **format && strchr("-0#", **format); ++*format) {
        how.left |= **format == '-';
        how.zero |= **format == '0';
        how.prefix |= **format == '#';
    }
    how.width = read_count(format, args);
    if (**format == '.') {
        ++*format;
        how.precision = read_count(format, args);
    }
    for (; **format && strchr("hlz", **format); ++*format)
        how.wide |= **format != 'h';
    return how;
}

static void convert(struct text *text, char kind, const struct conversion *how, va_list *args)
{
    static const char decimal[] = "0123456789";

    if (kind == 'c') {
        char c = (char)va_arg(*args, int);

        put_field(text, how, "", 0, &c, 1);
    } else if (kind == 's') {
        const char *string = va_arg(*args, const char *);

        string = string ? string : "(null)";
        put_field(text, how, "", 0, string,
                  (int)(how->precision < 0 ? strlen(string) : strnlen(string, how->precision)));
    } else if (kind == 'd' || kind == 'i') {
        int64_t value = how->wide ? va_arg(*args, int64_t) : va_arg(*args, int);

        put_number(text, how, value < 0 ? "-" : "", value < 0 ? -(uint64_t)value : (uint64_t)value,
                   decimal);
    } else if (strchr("uxXp", kind)) {
        uint64_t value =
            how->wide || kind == 'p' ? va_arg(*args, uint64_t) : va_arg(*args, unsigned);
        const char *hex = kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";

        /* Unlike C's, "%#x" keeps its prefix for zero: address 0x0 matters here. */
        put_number(text, how, how->prefix || kind == 'p' ? "0x" : "", value,
                   kind == 'u' ? decimal : hex);
    } else {
        put(text, kind);
    }
}

void text_vadd(struct text *text, const char *format, va_list args)
{
    va_list rest;

    va_copy(rest, args);
    while (*format) {
        char c = *format++;

        if (c != '%') {
            put(text, c);
            continue;
        }
        struct conversion how = read_conversion(&format, &rest);

        if (*format)
            convert(text, *format++, &how, &rest);
    }
    va_end(rest);
}

void text_add(struct text *text, const char *format, ...)
{
    text_add_caller_args(text, format);
}
