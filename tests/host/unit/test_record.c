// Built with: tests/host/fuzz/record.c $(RECORD_SOURCES) kernel/lib/slice.c kernel/lib/text.c
/* The record: what it keeps, that a reset at any instruction leaves it whole, and its verdict. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/lib/text.h"
#include "kernel/power/phase.h"
#include "kernel/record/outcome.h"
#include "tests/host/fuzz/fuzz.h"
#include "tests/host/unit/unit.h"

static union {
    struct record record;
    char bytes[RECORD_SIZE_MIN];
} memory;
static const struct record_handle record = {&memory.record, sizeof(memory)};

static void start(const char *log)
{
    struct slice lines = slice_of(log), line;

    record_create(record, &(struct record_run){.id = 7});
    while (slice_split(&lines, '\n', &line) && line.length)
        record_append(record, line);
}

static void collect(struct slice line, void *text)
{
    text_add(text, "%.*s\n", SLICE_ARGS(line));
}

static const char *log_text(void)
{
    static char buffer[2 * RECORD_SIZE_MIN];
    struct text text = text_in(buffer, sizeof(buffer));

    record_for_each_line(record, collect, &text);
    return buffer;
}

/* Line `number` of a made-up log, in which about one line in forty is a result. */
static void add_line(struct text *text, uint64_t seed, unsigned number)
{
    uint64_t random = seed << 32 | number;

    if (random_below(&random, 40) == 0)
        text_add(text, "ok %u", number);
    else
        for (text_add(text, "# %u ", number); random_below(&random, 60);)
            text_add(text, "x");
}

static void append_lines(uint64_t seed, unsigned first, unsigned end)
{
    for (unsigned number = first; number < end; number++) {
        struct text line = TEXT(RECORD_LINE_MAX);

        add_line(&line, seed, number);
        record_append(record, slice_of(line.data));
    }
}

UNIT_TEST(a_long_log_loses_only_notes_from_its_middle_and_counts_them)
{
    for (uint64_t seed = 1; seed <= 40; seed++) {
        unsigned count = seed * 40, missing = 0;

        start("");
        append_lines(seed, 0, count);
        assert_true(record_intact(record));

        struct slice log = slice_of(log_text());
        const char *note = strstr(log.data, "# dropped: lines=");

        for (unsigned number = 0; number < count; number++) {
            struct text line = TEXT(RECORD_LINE_MAX + 1);

            if (log.data == note)
                slice_split(&log, '\n', &(struct slice){0});
            add_line(&line, seed, number);
            text_add(&line, "\n");
            if (slice_skip(&log, line.data))
                continue;
            assert_true(*line.data == '#' && number > 10 && number + 100 < count);
            missing++;
        }
        assert_int_equal(log.length, 0);
        assert_int_equal(missing, note ? strtoul(strchr(note, '=') + 1, NULL, 10) : 0);
        assert_true(missing || seed < 20);
    }
}

UNIT_TEST(a_flipped_bit_is_noticed_or_changes_nothing_in_the_log)
{
    uint64_t random = 1;
    unsigned noticed = 0;

    start("");
    append_lines(1, 0, 600);

    char *whole = strdup(log_text());

    for (unsigned round = 0; round < 400; round++) {
        char *byte = memory.bytes + random_below(&random, sizeof(memory));
        char before = *byte;

        *byte = (char)(before ^ BIT(random_below(&random, 8)));
        if (!record_intact(record))
            noticed++;
        else if (byte < (char *)memory.record.extents || byte >= (char *)(&memory.record + 1))
            assert_string_equal(log_text(), whole);
        *byte = before;
    }
    assert_true(noticed > 200);
    free(whole);
}

static unsigned states, broken_states;

static void look_after_one_instruction(int signal)
{
    static char last[sizeof(memory)];

    (void)signal;
    if (memcmp(last, memory.bytes, sizeof(last)) == 0)
        return;
    memcpy(last, memory.bytes, sizeof(last));
    states++;
    broken_states += !record_intact(record);
}

static __attribute__((noinline)) void toggle_single_step(void)
{
    __asm__ volatile("pushf; xorl $0x100, (%%rsp); popf" : : : "memory", "cc");
}

UNIT_TEST(a_reset_after_any_instruction_leaves_a_whole_record)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = look_after_one_instruction}, NULL);
    for (unsigned full = 0; full < 2; full++) {
        start("");
        for (unsigned i = 0; i < full * 3000; i++)
            record_append(record, slice_of(i % 8 ? "# filler" : "ok 1"));

        struct record_place place = record_get_place(record);

        toggle_single_step();
        record_append(record,
                      slice_of("# a line that takes the place of a whole round of the others,"
                               " a result too"));
        record_set_place(record, place);
        toggle_single_step();
    }
    assert_true(states > 150);
    assert_int_equal(broken_states, 0);
}

#define HEAD "KTAP version 1\n1..2\nok 1 a\n"

UNIT_TEST(only_a_whole_log_that_agrees_with_its_last_line_passes)
{
    static const struct {
        const char *log, *shown;
        enum exit_status status;
    } cases[] = {
        {HEAD "ok 2 b # SKIP why\n# verdict: PASS\n# end: status=0", "# verdict: PASS\n",
         STATUS_PASS},
        {HEAD "ok 2 b # SKIP why\n# end: status=77", "ok 2 b # SKIP why\n", STATUS_SKIP},
        {HEAD "ok 2 b", "", STATUS_ERROR},
        {HEAD "# end: status=0", "", STATUS_ERROR},
        {HEAD "ok 2 b\nBail out! why\n# end: status=0", "Bail out! why\n", STATUS_ERROR},
        {HEAD "not ok 2 b # ERROR\n# end: status=0", "not ok 2 b # ERROR\n", STATUS_ERROR},
        {"1..3\nnot ok 1 a # ERROR\nnot ok 2 b # FAIL", "not ok 2 b # FAIL\n", STATUS_FAIL},
        {"1..0\nBail out! why\n# end: status=2", "Bail out! why\n", STATUS_USAGE},
    };
    struct short_verdict verdict;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        start(cases[i].log);
        verdict_of_record(record, &verdict);
        assert_int_equal(verdict.status, cases[i].status);
        assert_string_equal(verdict.text, cases[i].shown);
        assert_true(verdict_valid(&verdict));
        verdict.status ^= 1;
        assert_false(verdict_valid(&verdict));
    }
}

UNIT_TEST(a_record_that_was_overwritten_gives_no_pass)
{
    struct short_verdict verdict;

    start("# a note\n" HEAD "ok 2 b\n# verdict: PASS\n# end: status=0");
    memory.bytes[RECORD_LOG_OFFSET + 2] = 'A';
    verdict_of_record(record, &verdict);
    assert_true(verdict.finished && verdict.status == STATUS_ERROR);
    assert_string_equal(verdict.text, "Bail out! the record was overwritten during the run\n");
}

UNIT_TEST(a_hang_before_the_first_line_still_gives_a_whole_log)
{
    start("");
    assert_true(record_close(record));
    assert_false(record_close(record));
    assert_non_null(strstr(log_text(),
                           "KTAP version 1\n1..1\n# hang: test=none cycle=0 phase=boot\n"
                           "not ok 1 loader.run # ERROR"));
}

UNIT_TEST(mangled_records_keep_the_fuzz_targets_properties)
{
    static const char *const lines[] = {
        "KTAP version 1",
        "1..1",
        "ok 1 a",
        "not ok 1 a # FAIL",
        "# end: status=0",
        "$",
        "$",
        "*\x7f# a line that comes many times, to fill the ring and then to make it wrap round",
    };

    for (uint64_t seed = 1; seed <= 500; seed++) {
        uint64_t random = seed;
        uint8_t input[2048];
        size_t size = 0;

        for (uint64_t left = random_below(&random, 16); left--; input[size++] = '\n') {
            const char *line = lines[random_below(&random, ARRAY_SIZE(lines))];
            size_t at = sizeof(struct record) - 1 - random_below(&random, 400);
            uint8_t damage[] = {'!', at >> 8, at, random_next(&random)};
            struct slice next = seed % 2 && random_below(&random, 3) == 0
                                    ? (struct slice){(char *)damage, sizeof(damage)}
                                    : slice_of(line);

            memcpy(input + size, next.data, next.length);
            size += next.length;
        }
        LLVMFuzzerTestOneInput(input, size);
    }
}

#define SAVED_LOG "KTAP version 1\n1..2\nok 1 a\n# save: test=b cycle=12\n"

static enum exit_status status_from_saved(const char *log, const struct short_verdict *variable)
{
    struct short_verdict verdict;

    start("");
    record_from_saved_log(record, slice_of(log), variable);
    verdict_of_record(record, &verdict);
    return verdict.status;
}

UNIT_TEST(only_a_whole_log_from_the_stick_backs_a_pass)
{
    struct short_verdict started = {0}, passed = {.finished = true, .text = "# verdict: PASS\n"},
                         failed = {.finished = true, .status = STATUS_FAIL};

    assert_int_equal(status_from_saved(SAVED_LOG "ok 2 b\n# end: status=0\n", &started),
                     STATUS_PASS);
    assert_int_equal(status_from_saved(SAVED_LOG "ok 2 b\n# end: status=0", &started),
                     STATUS_ERROR);
    assert_non_null(strstr(log_text(), "; the log was last saved at test=b cycle=12\n"));
    assert_int_equal(status_from_saved(SAVED_LOG, &failed), STATUS_FAIL);
    assert_int_equal(status_from_saved(SAVED_LOG, &passed), STATUS_ERROR);
    assert_non_null(
        strstr(log_text(), "lost: PASS\nnot ok 2 loader.run # ERROR the run ended with PASS"));
}

UNIT_TEST(the_scope_and_findings_stand_beside_the_verdict_and_the_machine_is_never_lost)
{
    struct text finding = TEXT(400), page = TEXT(2048);
    struct short_verdict verdict;

    text_add(&finding, "# worst: %0350d", 0);
    start("KTAP version 1\n1..1\n# date: then\n# system: a long name that no longer fits in the "
          "variable\n"
          "ok 1 a\n# covered: S3\n");
    for (int i = 0; i < 3; i++)
        record_append(record, slice_of(finding.data));
    record_append(record, slice_of("# verdict: PASS"));
    record_append(record, slice_of("# end: status=0"));
    record_key_lines(record, &page);
    verdict_of_record(record, &verdict);
    assert_memory_equal(verdict.text, "# verdict: PASS\n# covered: S3\n# worst: 0", 40);
    assert_true(page.length > 3 * finding.length && !strstr(verdict.text, "# system: "));

    start("");
    record_from_verdict(record, &verdict, "# date: earlier\n# system: b\n");
    assert_non_null(strstr(log_text(), "\n# date: then\n# system: b\nnot ok 1 "));
}
