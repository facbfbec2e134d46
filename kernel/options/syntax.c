#include "kernel/options/syntax.h"

#include "kernel/lib/string.h"

static int peek(const struct slice *line)
{
    return line->length && *line->data != '#' ? (uint8_t)*line->data : '\0';
}

static void advance(struct slice *line)
{
    line->data++;
    line->length--;
}

static void skip_spaces(struct slice *line)
{
    while (isspace(peek(line)))
        advance(line);
}

/* Moves characters to `word`, in lower case, up to a space or `stop`. */
static void read_word(struct slice *line, char stop, struct text *word)
{
    for (int c; (c = peek(line)) && !isspace(c) && c != stop; advance(line))
        if (c != '"')
            text_add(word, "%c", tolower(c));
}

static void read_list(struct slice *line, struct text *list)
{
    for (;;) {
        skip_spaces(line);
        read_word(line, ',', list);
        skip_spaces(line);
        if (!slice_skip(line, ","))
            return;
        text_add(list, ",");
    }
}

/* Free text keeps its case and a # inside it, and in quotes its spaces. False if they stay open. */
static bool read_free_text(struct slice *line, bool quoted, struct text *text)
{
    if (!quoted && isspace(peek(line))) {
        skip_spaces(line);
        if (!peek(line))
            return true;
    }
    for (; line->length && (quoted || !isspace((uint8_t)*line->data)); advance(line)) {
        /* GRUB puts a backslash before each apostrophe on a command line. */
        if (line->length > 1 && memcmp(line->data, "\\'", 2) == 0)
            continue;
        if (*line->data == '"')
            quoted = !quoted;
        else
            text_add(text, "%c", *line->data);
    }
    return !quoted;
}

static bool parse_setting(struct options *into, struct slice *line, struct text *error)
{
    struct text name = TEXT(64), value = TEXT(OPTION_VALUE_MAX + 2);
    const char *start = line->data;
    bool quoted = false;

    read_word(line, '=', &name);
    /* GRUB moves the opening quote of a value to the front of the name. */
    for (; start < line->data; start++)
        quoted ^= *start == '"';
    skip_spaces(line);

    bool has_value = slice_skip(line, "=");

    if (has_value && strcmp(name.data, "label") != 0) {
        read_list(line, &value);
    } else if (has_value && !read_free_text(line, quoted, &value)) {
        text_add(error, "%s: the closing double quote is missing", name.data);
        return false;
    }
    if (value.length > OPTION_VALUE_MAX) {
        text_add(error, "%s: the value is longer than %d characters", name.data, OPTION_VALUE_MAX);
        return false;
    }
    return options_set(into, slice_of(name.data), slice_of(value.data), error);
}

bool options_parse_words(struct options *into, struct slice words, struct text *error)
{
    for (skip_spaces(&words); peek(&words); skip_spaces(&words))
        if (!parse_setting(into, &words, error))
            return false;
    return true;
}

/* Takes the next line, which LF, CRLF or a lone CR ends. */
static struct slice take_line(struct slice *file)
{
    struct slice line = {file->data, 0};

    while (file->length && *file->data != '\n' && *file->data != '\r') {
        advance(file);
        line.length++;
    }
    slice_skip(file, "\r");
    slice_skip(file, "\n");
    return line;
}

bool options_parse_file(struct options *into, struct slice file, struct text *error)
{
    if (strnlen(file.data, file.length) != file.length) {
        text_add(error, "ptwake.cfg holds zero bytes, as UTF-16 text does: save it as UTF-8");
        return false;
    }
    if (slice_skip(&file, "{\\rtf")) {
        text_add(error, "ptwake.cfg is rich text (RTF): save it as plain text");
        return false;
    }
    slice_skip(&file, "\xef\xbb\xbf");
    for (unsigned number = 1; file.length; number++) {
        struct text why = TEXT(OPTION_ERROR_MAX);

        if (!options_parse_words(into, take_line(&file), &why)) {
            text_add(error, "ptwake.cfg line %u: %s", number, why.data);
            return false;
        }
    }
    return true;
}
