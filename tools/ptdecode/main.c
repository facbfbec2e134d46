/* ptdecode: libipt's view of one trace of ptwake's kernel. docs/reference/formats.md describes its
 * output. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/harness/pt/errata.h"
#include "tools/ptdecode/ptdecode.h"

enum { TRACE_MAX = 256 << 20, FILTERS_MAX = 4, ADDR_CFG_FILTER = 1, ADDR_CFG_BITS = 4 };

static const char usage[] =
    "usage: ptdecode checksum --kernel ELF\n"
    "       ptdecode packets [--errata MODEL] <TRACE\n"
    "       ptdecode events|path --kernel ELF [--checksum CRC] [--errata|--measured MODEL]\n"
    "                [--filter FIRST-LAST]... [--waypoints FIRST+SPACING] <TRACE\n"
    "MODEL is FAMILY/MODEL/STEPPING.\n";

struct settings {
    struct pt_config config;
    struct flow_request flow;
    const char *kernel, *checksum;
    unsigned filter_count;
};

/* Reads a number from `*text`, which must be followed by the character `end`. */
static uint64_t take_number(const char **text, char end, const char *flag)
{
    char *rest;
    uint64_t number = strtoull(*text, &rest, 0);

    if (rest == *text || *rest != end)
        errx(STATUS_UNUSABLE, "--%s: cannot read the number at \"%s\"", flag, *text);
    *text = rest + 1;
    return number;
}

static struct pt_cpu take_model(const char *model, const char *flag)
{
    struct pt_cpu cpu = {.vendor = pcv_intel};

    cpu.family = take_number(&model, '/', flag);
    cpu.model = take_number(&model, '/', flag);
    cpu.stepping = take_number(&model, '\0', flag);
    return cpu;
}

static void set_errata(struct settings *settings, const char *model)
{
    struct pt_config *config = &settings->config;

    config->cpu = take_model(model, "errata");
    /* libipt's list ends at Alder Lake. Later big cores still have BDM70, and small ones APL11. */
    if (pt_cpu_errata(&config->errata, &config->cpu) < 0)
        config->errata = (struct pt_errata){.bdm70 = 1, .apl11 = 1};
    /* libipt's releases disagree on SKL014, so the machine's own table decides. */
    config->errata.skl014 = erratum_affects(ERRATUM_SKL014, config->cpu.family, config->cpu.model);
    settings->flow.nlip = erratum_affects(ERRATUM_NLIP, config->cpu.family, config->cpu.model);
}

/* Only what every real part of the model was seen to do. */
static void set_measured(struct settings *settings, const char *model)
{
    struct pt_cpu cpu = take_model(model, "measured");

    settings->config.errata.bdm70 |= erratum_is_measured(ERRATUM_BDM70, cpu.family, cpu.model);
    settings->flow.nlip |= erratum_is_measured(ERRATUM_NLIP, cpu.family, cpu.model);
}

static void add_filter(struct settings *settings, const char *range)
{
    struct pt_conf_addr_filter *filter = &settings->config.addr_filter;
    uint64_t *firsts[] = {&filter->addr0_a, &filter->addr1_a, &filter->addr2_a, &filter->addr3_a};
    uint64_t *lasts[] = {&filter->addr0_b, &filter->addr1_b, &filter->addr2_b, &filter->addr3_b};
    unsigned n = settings->filter_count++;

    if (n >= FILTERS_MAX)
        errx(STATUS_UNUSABLE, "--filter: a CPU has at most %d ranges", FILTERS_MAX);
    *firsts[n] = take_number(&range, '-', "filter");
    *lasts[n] = take_number(&range, '\0', "filter");
    filter->config.addr_cfg |= (uint64_t)ADDR_CFG_FILTER << ADDR_CFG_BITS * n;
}

static void set_waypoints(struct flow_request *flow, const char *waypoints)
{
    flow->first_waypoint = take_number(&waypoints, '+', "waypoints");
    flow->spacing = take_number(&waypoints, '\0', "waypoints");
}

static bool read_flags(struct settings *settings, int argc, char **argv)
{
    static const struct option flags[] = {
        {"kernel", required_argument, NULL, 'k'},
        {"checksum", required_argument, NULL, 'c'},
        {"errata", required_argument, NULL, 'e'},
        {"filter", required_argument, NULL, 'f'},
        {"waypoints", required_argument, NULL, 'w'},
        {"measured", required_argument, NULL, 'm'},
        {0},
    };

    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;)
        if (flag == 'k')
            settings->kernel = optarg;
        else if (flag == 'c')
            settings->checksum = optarg;
        else if (flag == 'e')
            set_errata(settings, optarg);
        else if (flag == 'm')
            set_measured(settings, optarg);
        else if (flag == 'f')
            add_filter(settings, optarg);
        else if (flag == 'w')
            set_waypoints(&settings->flow, optarg);
        else
            return false;
    return true;
}

static void read_trace(struct pt_config *config)
{
    static uint8_t trace[TRACE_MAX + 1];
    size_t size = fread(trace, 1, sizeof(trace), stdin);

    if (ferror(stdin))
        err(STATUS_UNUSABLE, "cannot read the trace");
    if (size > TRACE_MAX)
        errx(STATUS_UNUSABLE, "the trace is larger than %d MiB", TRACE_MAX >> 20);
    config->begin = trace;
    config->end = trace + size;
}

static bool print_flow(struct settings *settings)
{
    static struct kernel kernel;
    const char *checksum = settings->checksum;

    kernel = kernel_load(settings->kernel);
    if (checksum && take_number(&checksum, '\0', "checksum") != kernel.checksum)
        errx(STATUS_UNUSABLE,
             "%s is not the kernel that ran: the checksum of its code is 0x%08x, not %s; "
             "name that build's ptwake.elf with --kernel",
             kernel.path, kernel.checksum, settings->checksum);
    settings->flow.kernel = &kernel;
    read_trace(&settings->config);
    return flow_print(&settings->config, &settings->flow);
}

int main(int argc, char **argv)
{
    struct settings settings = {0};

    pt_config_init(&settings.config);

    const char *command =
        read_flags(&settings, argc, argv) && optind == argc - 1 ? argv[optind] : "";

    if (strcmp(command, "checksum") == 0 && settings.kernel) {
        printf("0x%08x\n", kernel_load(settings.kernel).checksum);
        return STATUS_DECODED;
    }
    if (strcmp(command, "packets") == 0) {
        read_trace(&settings.config);
        return packets_print(&settings.config) ? STATUS_DECODED : STATUS_BAD_TRACE;
    }
    settings.flow.list_symbols = strcmp(command, "path") == 0;
    if (settings.kernel && (settings.flow.list_symbols || strcmp(command, "events") == 0))
        return print_flow(&settings) ? STATUS_DECODED : STATUS_BAD_TRACE;
    fputs(usage, stderr);
    return STATUS_UNUSABLE;
}
