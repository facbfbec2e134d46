#include "kernel/log/log.h"

#include "kernel/lib/utf8.h"
#include "kernel/log/console.h"
#include "kernel/time/watchdog.h"

static void write_line(const char *prefix, const char *format, va_list args)
{
    struct text line = TEXT(LOG_LINE_MAX);

    text_add(&line, "%s", prefix);
    text_vadd(&line, format, args);
    for (size_t i = 0, length; i < line.length; i += MAX(length, (size_t)1))
        if (!(length = utf8_printable_length((struct slice){line.data + i, line.length - i})))
            line.data[i] = '?';
    console_write_line((struct slice){line.data, line.length});
}

#define WRITE_CALLER_ARGS(prefix, format) \
    do {                                  \
        va_list args;                     \
        va_start(args, format);           \
        write_line(prefix, format, args); \
        va_end(args);                     \
    } while (0)

void log_line(const char *format, ...)
{
    WRITE_CALLER_ARGS("", format);
}

void log_note(const char *format, ...)
{
    WRITE_CALLER_ARGS("# ", format);
}

void log_step(const char *format, ...)
{
    watchdog_feed();
    WRITE_CALLER_ARGS("# step: ", format);
}

void log_hex_dump(uint64_t address, const uint8_t *bytes, size_t size)
{
    enum { ROW = 16 };

    for (size_t row = 0; row < size; row += ROW) {
        struct text hex = TEXT(3 * ROW + 1);

        for (size_t i = row; i < MIN(row + ROW, size); i++)
            text_add(&hex, " %02x", bytes[i]);
        log_note("  %08lx:%s", address + row, hex.data);
    }
}
