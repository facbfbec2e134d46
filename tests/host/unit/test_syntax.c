// Built with: tests/host/fuzz/options.c $(OPTION_SOURCES)
/* ptwake.cfg and command lines, as people and their editors write them. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/lib/cpu_list.h"
#include "kernel/options/console_spec.h"
#include "kernel/options/lists.h"
#include "kernel/options/syntax.h"
#include "tests/host/fuzz/fuzz.h"
#include "tests/host/unit/unit.h"

#define PICK(random, array) (array)[random_below(random, ARRAY_SIZE(array))]

static const char *const settings[] = {
    "tests=suspend.*,pt.a?",
    "cycles=20",
    "seed=0xabc",
    "scan=all",
    "end=halt",
    "without=syscore,invalidate",
    "again=yes",
    "console=com2,pci:00:16.3,mmio32:0xfe032000",
};

static struct options parsed_file(const char *file)
{
    struct text error = TEXT(OPTION_ERROR_MAX);
    struct options parsed;

    options_set_defaults(&parsed);
    if (!options_parse_file(&parsed, slice_of(file), &error))
        fail_msg("%s\nin:\n%s", error.data, file);
    return parsed;
}

static void assert_refused(struct slice file, const char *message)
{
    struct text error = TEXT(OPTION_ERROR_MAX);

    assert_false(options_parse_file(&options, file, &error));
    if (!strstr(error.data, message))
        fail_msg("\"%s\" lacks \"%s\"", error.data, message);
}

static void add_untidily(struct text *file, const char *setting, const char *line_end,
                         uint64_t *random)
{
    static const char *const spaces[] = {"", "", " ", "\t", "   "};
    static const char *const comments[] = {"", "", " # cycles=1", "#\"", " # \xc3\xa9"};

    if (random_below(random, 2))
        text_add(file, "%s%s", PICK(random, comments), line_end);
    text_add(file, "%s", PICK(random, spaces));
    for (; *setting; setting++)
        if (*setting == '=' || *setting == ',')
            text_add(file, "%s%c%s", PICK(random, spaces), *setting, PICK(random, spaces));
        else
            text_add(file, "%c", random_below(random, 2) ? toupper(*setting) : *setting);
    text_add(file, "%s%s", PICK(random, spaces), PICK(random, comments));
}

UNIT_TEST(an_untidy_file_reads_as_the_clean_one)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};

    for (uint64_t seed = 1; seed <= 1000; seed++) {
        uint64_t random = seed;
        struct text clean = TEXT(1024), untidy = TEXT(4096);
        const char *line_end = PICK(&random, line_ends);

        text_add(&untidy, "%s", random_below(&random, 2) ? "\xef\xbb\xbf" : "");
        for (uint64_t left = 1 + random_below(&random, 6); left--;) {
            const char *setting = PICK(&random, settings);

            text_add(&clean, "%s\n", setting);
            add_untidily(&untidy, setting, line_end, &random);
            text_add(&untidy, "%s", left || random_below(&random, 2) ? line_end : "");
        }

        struct options expected = parsed_file(clean.data), seen = parsed_file(untidy.data);

        assert_memory_equal(&expected, &seen, sizeof(seen));
    }
}

UNIT_TEST(a_label_keeps_its_text)
{
    static const char *const cases[][2] = {
        {"Label = Rack-7 # left", "Rack-7"},
        {"label=Rack#7", "Rack#7"},
        {"label=B\u00fcro", "B\u00fcro"},
        {"label=\"\u6a5f \U0001f4a4\"", "\u6a5f \U0001f4a4"},
        {"label=\"Bench #3, Left\" cycles=2", "Bench #3, Left"},
        {"\"label=Lab\\'s PC\"", "Lab's PC"}, /* as GRUB passes it on */
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        options = parsed_file(cases[i][0]);
        assert_string_equal(options.label, cases[i][1]);
    }
}

UNIT_TEST(lists_of_cpus_and_msrs_are_read_as_typed)
{
    struct msr_list list;

    options =
        parsed_file("On_CPUs = 0, 2-3\r\nWRMSR=0X1A4:0xF , 0x48:1\r\naudit=MSR:0x3a,0x1b,msr:0xe2");
    for (unsigned index = 0; index < 5; index++)
        assert_int_equal(cpu_is_chosen(index), index != 1 && index != 4);
    msrs_to_write(&list);
    assert_int_equal(list.count, 2);
    assert_true(list.msrs[0].number == 0x1a4 && list.msrs[0].value == 0xf);
    assert_true(list.msrs[1].number == 0x48 && list.msrs[1].value == 1);
    msrs_to_audit(&list);
    assert_true(list.count == 3 && list.msrs[1].number == 0x1b && list.msrs[2].number == 0xe2);
}

UNIT_TEST(a_set_of_cpus_reads_back_as_it_was_written)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct cpu_set set = {0}, again = {0};
        struct text list = TEXT(4096);
        uint64_t random = seed;

        for (unsigned left = 1 + random_below(&random, 900); left; left--)
            cpu_set_add(&set, random_below(&random, CPUS_MAX));
        cpu_set_format(&set, &list);
        assert_true(cpu_set_parse(&again, slice_of(list.data)));
        assert_memory_equal(&set, &again, sizeof(set));
    }
}

UNIT_TEST(a_mistake_is_named_with_its_line)
{
    static const char *const cases[][2] = {
        {"\r\n# a\r\ncycle=3\r\n", "line 3: unknown option \"cycle\""},
        {"\rsleep=15 s", "line 2: unknown option \"s\""},
        {"cycles=1,000", "line 1: cycles=1,000: must be a number"},
        {"cycles\n=3", "line 1: cycles=: needs a value"},
        {"label= # none", "line 1: label=: needs a value"},
        {"label=\"open\nseed=1\"", "line 1: label: the closing double quote is missing"},
        {"label=\xe2\x80\x9c"
         "curly\xe2\x80\x9d",
         "in straight quotes"},
        {"label=B\xfcro", "saved as UTF-8"},
        {"label=a\u2028ok", "printable text"},
        {"label=\xc0\x8a", "printable text"},
        {"on_cpus=3-1", "such as 0,2-5"},
        {"on_cpus=0,,1", "such as 0,2-5"},
        {"on_cpus=1024", "below 1024"},
        {"wrmsr=570:0x1", "both with 0x"},
        {"wrmsr=0x570", "MSR:VALUE"},
        {"wrmsr=0x570:1:2", "MSR:VALUE"},
        {"wrmsr=0x100000000:1", "MSR:VALUE"},
        {"audit=0x1a4", "msr:MSR"},
        {"console=io:0x70", "must list screen"},
        {"console=pci:00:20.0", "must list screen"},
        {"{\\rtf1 cycles=2}", "rich text"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(slice_of(cases[i][0]), cases[i][1]);
    assert_refused((struct slice){"\xff\xfe#\0\n\0", 6}, "UTF-16");
    assert_refused((struct slice){"\0#\0\n", 4}, "UTF-16");
}

UNIT_TEST(each_kind_of_serial_place)
{
    struct console_spec spec = console_spec_of("com2,io:0x2f8,pci:02:1f.7,mmio32:0xfe032000,acpi");

    assert_true(spec.acpi && !spec.pci && !spec.screen);
    assert_int_equal(spec.place_count, 3);
    assert_true(spec.places[0].bus == SERIAL_IO && spec.places[0].address == 0x2f8);
    assert_true(spec.places[1].bus == SERIAL_PCI && spec.places[1].address == 0x02ff);
    assert_true(spec.places[2].bus == SERIAL_MMIO32 && spec.places[2].address == 0xfe032000);
}

UNIT_TEST(mangled_files_keep_the_fuzz_targets_properties)
{
    static const char odd[] = "\n\r \t=,#\"\\'0x:.\xef";

    for (uint64_t seed = 1; seed <= 3000; seed++) {
        uint64_t random = seed;
        struct text file = TEXT(512);

        text_add(&file, "%s\nlabel=\"A b\" %s", PICK(&random, settings), PICK(&random, settings));
        for (uint64_t left = random_below(&random, 3); left--;)
            file.data[random_below(&random, file.length)] = PICK(&random, odd);

        /* On the heap and with no zero after it, so that reading on is caught. */
        size_t size = file.length - random_below(&random, 8);
        uint8_t *bytes = memcpy(malloc(size), file.data, size);

        LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
    }
}
