#include "kernel/log/finding.h"

#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"

enum { TIMES_LOGGED = 3, WORST_SHOWN = 3, SUBJECT_MAX = 48 };

/* Under timings=summary, a finding that comes in every cycle is counted and no longer logged. */
static struct repeat {
    uint64_t digest, count, left_out, greatest_amount;
    enum finding_kind kind;
    char subject[SUBJECT_MAX];
} repeats[128];

static struct {
    uint64_t count;
    char latest[FINDING_TEXT_MAX];
} by_kind[FINDING_KIND_COUNT];

static const char *current_test;
static uint64_t current_cycle;

const char *finding_kind_name(enum finding_kind kind)
{
#define AS_STRING(id, word) word,
    static const char *const names[] = {FINDING_KINDS(AS_STRING)};

    return names[kind];
}

/* Firmware's names get into subjects, and must not end the word or add another. */
static void add_word(struct text *line, const char *key, const char *value)
{
    text_add(line, " %s=", key);
    for (; *value; value++)
        text_add(line, "%c", *value == ' ' || *value == '"' || *value == '=' ? '_' : *value);
}

static void add_memory(struct text *line, const struct finding *finding)
{
    text_add(line, " range=%#lx+%#lx", finding->memory.start, finding->memory.size);
    if (finding->memory.type)
        add_word(line, "type", finding->memory.type);
    if (!finding->memory.bytes)
        return;
    text_add(line, " bytes=");
    for (size_t i = 0; i < MIN(finding->memory.size, (uint64_t)FINDING_BYTES_MAX); i++)
        text_add(line, "%02x", finding->memory.bytes[i]);
}

static void log_data(const struct finding *finding)
{
    struct text line = TEXT(LOG_LINE_MAX);

    add_word(&line, "kind", finding_kind_name(finding->kind));
    add_word(&line, "subject", finding->subject);
    if (current_test)
        add_word(&line, "test", current_test);
    if (current_cycle)
        text_add(&line, " cycle=%lu", current_cycle);
    if (finding->has_values)
        text_add(&line, " before=%#lx after=%#lx", finding->before, finding->after);
    if (finding->amount)
        text_add(&line, " amount=%lu", finding->amount);
    if (finding->memory.size)
        add_memory(&line, finding);
    if (finding->cpus) { /* last, as it alone can outgrow the line */
        text_add(&line, " cpus=");
        cpu_set_format(finding->cpus, &line);
    }
    log_note("found:%s", line.data);
}

static uint64_t digest_of(const struct finding *finding)
{
    const uint64_t parts[] = {finding->kind, finding->before, finding->after, finding->memory.start,
                              finding->memory.size};
    uint64_t digest = 0;

    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        digest = random_next(&digest) + parts[i];
    for (size_t i = 0; finding->cpus && i < ARRAY_SIZE(finding->cpus->words); i++)
        digest = random_next(&digest) + finding->cpus->words[i];
    for (const char *c = finding->subject; *c; c++)
        digest = random_next(&digest) + *c;
    return digest;
}

/* What is new, or worse than before, is always logged. So is all that the table has no room for. */
static bool is_mere_repeat(const struct finding *finding)
{
    uint64_t digest = digest_of(finding);

    for (struct repeat *repeat = repeats; repeat < repeats + ARRAY_SIZE(repeats); repeat++) {
        if (repeat->count && repeat->digest != digest)
            continue;

        bool mere = ++repeat->count > TIMES_LOGGED && finding->amount <= repeat->greatest_amount;

        repeat->digest = digest;
        repeat->kind = finding->kind;
        strncpy(repeat->subject, finding->subject, SUBJECT_MAX - 1);
        repeat->greatest_amount = MAX(repeat->greatest_amount, finding->amount);
        repeat->left_out += mere;
        return mere;
    }
    return false;
}

void finding_log_repeats(void)
{
    for (struct repeat *repeat = repeats; repeat < repeats + ARRAY_SIZE(repeats); repeat++) {
        struct text line = TEXT(LOG_LINE_MAX);

        if (!repeat->left_out)
            continue;
        add_word(&line, "kind", finding_kind_name(repeat->kind));
        add_word(&line, "subject", repeat->subject);
        log_note("repeated:%s count=%lu", line.data, repeat->left_out);
        repeat->left_out = 0;
    }
}

void finding_report(const struct finding *finding, const char *format, ...)
{
    struct text sentence = TEXT(LOG_LINE_MAX);
    struct text latest = text_in(by_kind[finding->kind].latest, FINDING_TEXT_MAX);

    text_add_caller_args(&sentence, format);
    text_add(&latest, "%s", sentence.data);
    by_kind[finding->kind].count++;
    if (options.timings == TIMINGS_SUMMARY && is_mere_repeat(finding))
        return;
    log_note("finding: %s", sentence.data);
    log_data(finding);
}

void finding_log_checked(enum finding_kind kind, const char *subjects)
{
    log_note("checked: kind=%s subject=%s", finding_kind_name(kind), subjects);
}

void finding_log_unchecked(enum finding_kind kind, const char *subjects)
{
    log_note("unchecked: kind=%s subject=%s", finding_kind_name(kind), subjects);
}

void finding_set_test(const char *name)
{
    current_test = name;
    current_cycle = 0;
}

void finding_set_cycle(uint64_t cycle)
{
    current_cycle = cycle;
}

uint64_t finding_count(enum finding_kind kind)
{
    return by_kind[kind].count;
}

const char *finding_latest(enum finding_kind kind)
{
    return by_kind[kind].latest;
}

const char *finding_worst(unsigned rank)
{
    for (unsigned kind = 0, seen = 0; kind < FINDING_KIND_COUNT && seen < WORST_SHOWN; kind++)
        if (by_kind[kind].count && seen++ == rank)
            return by_kind[kind].latest;
    return NULL;
}

uint64_t finding_total(void)
{
    uint64_t total = 0;

    for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++)
        total += by_kind[kind].count;
    return total;
}
