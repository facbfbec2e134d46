#include "kernel/record/outcome.h"

#include "kernel/lib/string.h"
#include "kernel/lib/text.h"
#include "kernel/power/phase.h"

/* The lines of a short verdict, the most wanted first, and how much of each is kept. */
enum {
    VERDICT,
    PROBLEM,
    SKIPPED,
    HANG,
    COVERED,
    WORST,
    LAST_WORST = WORST + 2,
    RUN,
    PLATFORM,
    LABEL,
    DATE,
    UUID,
    SYSTEM,
    FIRMWARE,
    OPTIONS,
    KEY_LINES
};
enum { KEY_LINE_MAX = 400 };

static const char *const key_prefixes[KEY_LINES] = {
    [VERDICT] = "# verdict: ",
    [PROBLEM] = "not ok ",
    [HANG] = "# hang: ",
    [RUN] = "# ptwake: ",
    [PLATFORM] = "# platform: ",
    [LABEL] = "# label: ",
    [UUID] = "# uuid: ",
    [SYSTEM] = "# system: ",
    [FIRMWARE] = "# firmware: ",
    [OPTIONS] = "# options: ",
    [COVERED] = "# covered: ",
    [DATE] = "# date: ",
    [WORST... LAST_WORST] = "# worst: ",
};

struct reading {
    bool has_version, has_plan, headless, ended, failed, bailed_out;
    uint64_t planned, results, status;
    char key_lines[KEY_LINES][KEY_LINE_MAX], last_step[KEY_LINE_MAX], last_save[KEY_LINE_MAX];
};

static void copy_line(char into[KEY_LINE_MAX], struct slice line)
{
    struct text text = text_in(into, KEY_LINE_MAX);

    text_add(&text, "%.*s", SLICE_ARGS(line));
}

/* The first failure takes the place of an earlier error. */
static void read_result(struct reading *reading, struct slice line)
{
    struct slice directive = line, before;

    reading->results++;
    slice_split(&directive, '#', &before);
    if (line_starts_with(directive, " FAIL") && !reading->failed) {
        reading->failed = true;
        copy_line(reading->key_lines[PROBLEM], line);
    }
    if (line_starts_with(directive, " SKIP") && !*reading->key_lines[SKIPPED])
        copy_line(reading->key_lines[SKIPPED], line);
}

static void read_line(struct slice line, void *context)
{
    struct reading *reading = context;

    for (size_t key = 0; key < KEY_LINES; key++)
        if (key_prefixes[key] && !*reading->key_lines[key] &&
            line_starts_with(line, key_prefixes[key])) {
            copy_line(reading->key_lines[key], line);
            break;
        }
    if (line_starts_with(line, "ok ") || line_starts_with(line, "not ok ")) {
        read_result(reading, line);
    } else if (line_starts_with(line, "Bail out!")) {
        reading->bailed_out = true;
        if (!*reading->key_lines[PROBLEM])
            copy_line(reading->key_lines[PROBLEM], line);
    } else if (line_starts_with(line, "KTAP version ")) {
        reading->has_version = true;
    } else if (slice_skip(&line, "1..")) {
        reading->has_plan = slice_to_number(line, &reading->planned);
    } else if (slice_skip(&line, "# sequel: tests_left=") && !reading->has_plan) {
        /* The log's start was lost in a hibernation, and only the last line speaks for it. */
        reading->has_plan = reading->headless = slice_to_number(line, &reading->planned);
    } else if (slice_skip(&line, "# step: ")) {
        copy_line(reading->last_step, line);
    } else if (slice_skip(&line, SAVE_PREFIX)) {
        copy_line(reading->last_save, line);
    } else if (slice_skip(&line, "# end: status=")) {
        reading->ended = slice_to_number(line, &reading->status);
    }
}

static enum exit_status status_of(const struct reading *reading)
{
    bool sound = reading->has_plan && reading->results == reading->planned &&
                 !reading->bailed_out && !*reading->key_lines[PROBLEM];

    if (reading->ended && reading->status == STATUS_USAGE)
        return STATUS_USAGE;
    if (reading->failed || (reading->headless && reading->status == STATUS_FAIL))
        return STATUS_FAIL;
    if (reading->ended && sound &&
        (reading->status == STATUS_PASS || reading->status == STATUS_SKIP))
        return reading->headless ? STATUS_SKIP : reading->status;
    return STATUS_ERROR;
}

const char *status_word(enum exit_status status)
{
    return status == STATUS_PASS   ? "PASS"
           : status == STATUS_FAIL ? "FAIL"
           : status == STATUS_SKIP ? "SKIP"
                                   : "ERROR";
}

void verdict_seal(struct short_verdict *verdict)
{
    verdict->version = VERDICT_VERSION;
    verdict->checksum = record_checksum(verdict, sizeof(*verdict));
}

bool verdict_valid(const struct short_verdict *verdict)
{
    return verdict->version == VERDICT_VERSION && !verdict->text[VERDICT_TEXT_MAX - 1] &&
           verdict->checksum == record_checksum(verdict, sizeof(*verdict));
}

/* A damaged record cannot back a pass, whatever its log says. */
static void reject_damaged(struct reading *reading)
{
    reading->ended = reading->bailed_out = true;
    *reading->key_lines[VERDICT] = '\0';
    copy_line(reading->key_lines[HANG],
              slice_of("Bail out! the record was overwritten during the run"));
}

static void read_record(struct record_handle record, struct reading *reading, struct text *lines)
{
    record_for_each_line(record, read_line, reading);
    if (!record_intact(record))
        reject_damaged(reading);
    if (status_of(reading) != STATUS_SKIP)
        *reading->key_lines[SKIPPED] = '\0';
    for (size_t key = 0; key < KEY_LINES; key++) {
        size_t length = strlen(reading->key_lines[key]);

        if (length && lines->length + length + 1 < lines->capacity)
            text_add(lines, "%s\n", reading->key_lines[key]);
    }
}

void record_key_lines(struct record_handle record, struct text *lines)
{
    read_record(record, &(struct reading){0}, lines);
}

void verdict_of_record(struct record_handle record, struct short_verdict *verdict)
{
    struct reading reading = {0};

    *verdict = (struct short_verdict){.run_id = record.memory->run.id};

    struct text text = text_in(verdict->text, sizeof(verdict->text));

    read_record(record, &reading, &text);
    verdict->finished = reading.ended;
    verdict->status = status_of(&reading);
    verdict_seal(verdict);
}

static PRINTF_LIKE(2) void add_line(struct record_handle record, const char *format, ...)
{
    struct text line = TEXT(RECORD_LINE_MAX);

    text_add_caller_args(&line, format);
    record_append(record, slice_of(line.data));
}

/* False if the log has its last line. If not, it now has at least a first line and a plan. */
static bool is_open(struct record_handle record, struct reading *reading)
{
    record_for_each_line(record, read_line, reading);
    if (reading->ended)
        return false;
    if (!reading->has_version)
        add_line(record, "KTAP version 1");
    if (!reading->has_plan)
        add_line(record, "1..%lu", ++reading->planned);
    return true;
}

static void bail_out(struct record_handle record, struct reading *reading, const char *test,
                     bool failed, const char *why)
{
    reading->failed |= failed;
    if (reading->results < reading->planned)
        add_line(record, "not ok %lu %s # %s %s", reading->results + 1, *test ? test : "loader.run",
                 failed ? "FAIL" : "ERROR", why);
    add_line(record, "Bail out! %s", why);
    add_line(record, "# end: status=%d", status_of(reading));
}

bool record_close(struct record_handle record)
{
    struct record_place place = record_get_place(record);
    struct text why = TEXT(RECORD_LINE_MAX);
    struct reading reading = {0};

    if (!is_open(record, &reading))
        return false;
    add_line(record, "# hang: test=%s cycle=%lu phase=%s", *place.test ? place.test : "none",
             place.cycle, phase_name(place.phase));
    for (size_t phase = 0; place.resumable && phase < RECORD_PHASES; phase++) {
        unsigned count = record.memory->run.hangs[phase] + (phase == place.phase);

        if (count)
            add_line(record, "# hangs: phase=%s count=%u", phase_name(phase), count);
    }
    text_add(&why, "the machine hung or reset in phase %s; last step: %s", phase_name(place.phase),
             *reading.last_step ? reading.last_step : "none");
    bail_out(record, &reading, place.test, false, why.data);
    return true;
}

/* Returns whether the run is known to have failed. */
static bool describe_loss(const struct short_verdict *verdict, struct text *why)
{
    if (verdict->finished)
        text_add(why, "the run ended with %s, but its log did not survive in RAM",
                 status_word(verdict->status));
    else
        text_add(why, "started, never finished: the power was cut, or the machine hung and its RAM "
                      "did not survive the reset");
    return verdict->finished && verdict->status == STATUS_FAIL;
}

/* The run's own verdict and results are only quoted, so that the host does not take them as ours.
 */
static bool is_only_quoted(struct slice line)
{
    return *line.data != '#' || line_starts_with(line, key_prefixes[VERDICT]) ||
           line_starts_with(line, key_prefixes[COVERED]) ||
           line_starts_with(line, key_prefixes[WORST]);
}

static void quote(struct record_handle record, struct slice line)
{
    slice_skip(&line, key_prefixes[VERDICT]);
    add_line(record, "# summary: before the log was lost: %.*s", SLICE_ARGS(line));
}

bool record_from_saved_log(struct record_handle record, struct slice log,
                           const struct short_verdict *verdict)
{
    struct slice lines = slice_of(verdict->text), line;
    struct text why = TEXT(RECORD_LINE_MAX);
    struct reading reading = {0};

    record_append_lines(record, log);
    if (!is_open(record, &reading))
        return false;
    while (slice_split(&lines, '\n', &line))
        if (line.length && is_only_quoted(line))
            quote(record, line);

    bool failed = describe_loss(verdict, &why);

    if (line_starts_with(slice_of(reading.last_save), "test=none "))
        text_add(&why, "; the log was last saved between two tests");
    else if (*reading.last_save)
        text_add(&why, "; the log was last saved at %s", reading.last_save);
    bail_out(record, &reading, "", failed, why.data);
    return true;
}

static bool has_key_of(struct slice line, struct slice lines)
{
    struct slice key, other, other_key;

    slice_split(&line, ':', &key);
    while (slice_split(&lines, '\n', &other))
        if (slice_split(&other, ':', &other_key) && slice_equals(key, other_key))
            return true;
    return false;
}

void record_from_verdict(struct record_handle record, const struct short_verdict *verdict,
                         const char *started_lines)
{
    struct text why = TEXT(RECORD_LINE_MAX);
    bool failed = describe_loss(verdict, &why);
    struct slice line;

    add_line(record, "KTAP version 1");
    add_line(record, "1..1");
    for (struct slice lines = slice_of(verdict->text); slice_split(&lines, '\n', &line);)
        if (line.length && is_only_quoted(line))
            quote(record, line);
        else if (line.length)
            record_append(record, line);
    for (struct slice lines = slice_of(started_lines); slice_split(&lines, '\n', &line);)
        if (line.length && !is_only_quoted(line) && !has_key_of(line, slice_of(verdict->text)))
            record_append(record, line);
    add_line(record, "not ok 1 loader.run # %s %s", failed ? "FAIL" : "ERROR", why.data);
    add_line(record, "# end: status=%d", failed ? STATUS_FAIL : STATUS_ERROR);
}
