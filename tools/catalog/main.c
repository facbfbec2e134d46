/* ptwake-catalog: the kernel's own lists and option parser, for the host command. */
#include <stdio.h>
#include <string.h>

#include "kernel/options/syntax.h"
#include "tests/harness/plan.h"

/* A line for each test, "name<TAB>description", which the build copies out of the kernel. */
extern char test_catalog[];

#define SAFEGUARD_AS_LINE(id, name, help) name "\t" help "\n"

static void list_options(void)
{
    for (size_t i = 0;; i++) {
        struct text line = TEXT(OPTION_ERROR_MAX);

        if (!options_format_help(i, &line))
            return;
        puts(line.data);
    }
}

/* Knows names only. The kernel also refuses a pattern whose tests must be asked for by name. */
static bool check_tests(struct text *error)
{
    static struct test_case cases[PLAN_MAX];
    static struct plan plan;
    size_t count = 0;

    for (char *line = strtok(test_catalog, "\n"); line && count < PLAN_MAX;
         line = strtok(NULL, "\n")) {
        line[strcspn(line, "\t")] = '\0';
        cases[count++] = (struct test_case){.name = line, .selection = SELECT_BY_DEFAULT};
    }
    return plan_select(&plan, cases, count, &options, error);
}

static int check(char **words)
{
    struct text error = TEXT(OPTION_ERROR_MAX);

    options_set_defaults(&options);
    while (*words && options_parse_words(&options, slice_of(*words), &error))
        words++;
    if (!*words && check_tests(&error))
        return STATUS_PASS;
    fprintf(stderr, "%s\n", error.data);
    return STATUS_USAGE;
}

int main(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : "";

    if (strcmp(command, "check") == 0)
        return check(argv + 2);
    if (strcmp(command, "tests") == 0) {
        fputs(test_catalog, stdout);
    } else if (strcmp(command, "options") == 0) {
        list_options();
    } else if (strcmp(command, "safeguards") == 0) {
        fputs(SAFEGUARDS(SAFEGUARD_AS_LINE), stdout);
    } else {
        fputs("usage: ptwake-catalog tests|options|safeguards|check WORD...\n", stderr);
        return STATUS_USAGE;
    }
    return STATUS_PASS;
}
