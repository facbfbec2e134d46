#include "kernel/options/options.h"

#include "kernel/lib/string.h"
#include "kernel/options/console_spec.h"
#include "kernel/options/lists.h"

enum option_kind { KIND_NUMBER, KIND_CHOICE, KIND_SET, KIND_STRING };

struct option {
    const char *name, *initial, *help;
    enum option_kind kind;
    size_t offset, size;
    uint64_t least, most;
    const char *words;
    bool (*check)(struct slice value, struct text *error);
};

#define ROW(field, initial_, help_, ...)        \
    {.name = #field,                            \
     .initial = (initial_),                     \
     .help = (help_),                           \
     .offset = offsetof(struct options, field), \
     .size = sizeof(options.field),             \
     __VA_ARGS__},
#define NUMBER(name, initial, low, high, help) \
    ROW(name, initial, help, .kind = KIND_NUMBER, .least = (low), .most = (high))
#define CHOICE(name, initial, list, help) \
    ROW(name, initial, help, .kind = KIND_CHOICE, .words = list(AS_WORD))
#define SET(name, initial, list, help) \
    ROW(name, initial, help, .kind = KIND_SET, .words = list(AS_WORD))
#define STRING(name, initial, function, help) \
    ROW(name, initial, help, .kind = KIND_STRING, .check = (function))

struct options options;

static const struct option table[] = {
#include "kernel/options/table.h"
};

#define for_each_option(option) \
    for (const struct option *option = table; (option) < table + ARRAY_SIZE(table); (option)++)

static void add_words(struct text *text, const struct option *option, uint64_t which,
                      const char *separator)
{
    struct slice words = slice_of(option->words), word;
    const char *before = "";

    for (unsigned i = 0; slice_split(&words, '|', &word); i++)
        if (word.length && which & BIT(i)) {
            text_add(text, "%s%.*s", before, SLICE_ARGS(word));
            before = separator;
        }
}

static void add_limits(struct text *text, const struct option *option)
{
    if (option->kind == KIND_NUMBER) {
        text_add(text, "a number from %lu to %lu", option->least, option->most);
    } else {
        text_add(text, "%s of ", option->kind == KIND_SET ? "any" : "one");
        add_words(text, option, UINT64_MAX, ", ");
    }
}

static bool find_word(const struct option *option, struct slice wanted, unsigned *index)
{
    struct slice words = slice_of(option->words), word;

    for (*index = 0; slice_split(&words, '|', &word); ++*index)
        if (word.length && slice_equals(word, wanted))
            return true;
    return false;
}

static bool parse_number(const struct option *option, struct slice value, uint64_t *field)
{
    uint64_t number;

    if (!slice_to_number(value, &number) || number < option->least || number > option->most)
        return false;
    *field = number;
    return true;
}

static bool parse_choice(const struct option *option, struct slice value, unsigned *field)
{
    unsigned index;

    if (!find_word(option, value, &index))
        return false;
    *field = index;
    return true;
}

static bool parse_set(const struct option *option, struct slice value, uint64_t *field)
{
    uint64_t set = 0;
    struct slice word;

    for (unsigned index; slice_split(&value, ',', &word); set |= BIT(index))
        if (!find_word(option, word, &index))
            return false;
    *field = set;
    return true;
}

static bool parse(const struct option *option, struct slice value, void *field, struct text *error)
{
    if (option->kind == KIND_STRING) {
        if (option->check && !option->check(value, error))
            return false;
        memset(field, 0, option->size);
        memcpy(field, value.data, MIN(value.length, (size_t)OPTION_VALUE_MAX));
        return true;
    }
    if ((option->kind == KIND_NUMBER && parse_number(option, value, field)) ||
        (option->kind == KIND_CHOICE && parse_choice(option, value, field)) ||
        (option->kind == KIND_SET && parse_set(option, value, field)))
        return true;
    text_add(error, "must be ");
    add_limits(error, option);
    return false;
}

bool options_set(struct options *into, struct slice name, struct slice value, struct text *error)
{
    for_each_option (option) {
        struct text why = TEXT(OPTION_ERROR_MAX);

        if (!slice_equals(name, slice_of(option->name)))
            continue;
        if (!value.length)
            text_add(&why, "needs a value");
        else if (parse(option, value, (char *)into + option->offset, &why))
            return true;
        text_add(error, "%s=%.*s: %s", option->name, SLICE_ARGS(value), why.data);
        return false;
    }
    text_add(error, "unknown option \"%.*s\"; the options are", SLICE_ARGS(name));
    for_each_option (option)
        text_add(error, " %s", option->name);
    return false;
}

void options_set_defaults(struct options *into)
{
    struct text unused = TEXT(1);

    memset(into, 0, sizeof(*into));
    for_each_option (option)
        if (*option->initial)
            parse(option, slice_of(option->initial), (char *)into + option->offset, &unused);
}

static void add_value(struct text *text, const struct option *option, const void *field)
{
    if (option->kind == KIND_NUMBER)
        text_add(text, "%lu", *(const uint64_t *)field);
    else if (option->kind == KIND_CHOICE)
        add_words(text, option, BIT(*(const unsigned *)field), "");
    else if (option->kind == KIND_SET)
        add_words(text, option, *(const uint64_t *)field, ",");
    else
        text_add(text, strchr(field, ' ') || strchr(field, '#') ? "\"%s\"" : "%s",
                 (const char *)field);
}

static bool is_changed(const struct options *from, const struct option *option)
{
    _Alignas(uint64_t) char initial[OPTION_VALUE_MAX + 1] = {0};
    struct text unused = TEXT(1);

    if (*option->initial)
        parse(option, slice_of(option->initial), initial, &unused);
    return memcmp((const char *)from + option->offset, initial, option->size) != 0;
}

bool options_is_changed(const struct options *from, struct slice name)
{
    for_each_option (option)
        if (slice_equals(name, slice_of(option->name)))
            return is_changed(from, option);
    return false;
}

void options_format_changed(const struct options *from, struct text *text)
{
    const char *before = "";

    for_each_option (option)
        if (is_changed(from, option)) {
            text_add(text, "%s%s=", before, option->name);
            add_value(text, option, (const char *)from + option->offset);
            before = " ";
        }
}

bool options_format_help(size_t index, struct text *text)
{
    if (index >= ARRAY_SIZE(table))
        return false;

    const struct option *option = &table[index];

    text_add(text, "%s\t%s", option->name, option->help);
    if (option->kind != KIND_STRING) {
        text_add(text, "; ");
        add_limits(text, option);
    }
    if (*option->initial)
        text_add(text, " (default %s)", option->initial);
    return true;
}
