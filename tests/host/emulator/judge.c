/*
 * Reads a trace of the test guest with libipt.
 *
 *   judge packets TRACE
 *       lists the packets.
 *   judge path TRACE GUEST RECORD [inside|outside|between A B]
 *       compares the decoded path with the recorder's, and exits with 1 where they part. The last
 *       words give the part of the record that a filter should have let through: the addresses
 *       from A up to B, all others, or whatever runs after an instruction at A up to one at B.
 *
 * The recorder notes an instruction that begins, and a trace shows one that completes. So the
 * record may hold an extra instruction just where the trace reports an event. Each such address is
 * printed as `unfinished`, for the caller to check.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "tests/host/emulator/decode.h"

enum { GUEST_START = 0x100000, MAX_EVENTS = 64, EXIT_USAGE = 2 };

struct file {
    uint8_t *bytes;
    size_t size;
};

static struct file guest;
static const uint32_t *record, *record_end;
static struct {
    enum { ALL, INSIDE, OUTSIDE, BETWEEN } kind;
    uint32_t a, b;
    bool open;
} filter;

static uint32_t event_at[MAX_EVENTS]; /* since the last instruction */
static unsigned events_pending;
static bool unfinished[GUEST_START];
static uint64_t instructions, aliased, events;

static struct file map(const char *path)
{
    int descriptor = open(path, O_RDONLY);
    struct stat status;

    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        err(EXIT_USAGE, "%s", path);

    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);

    if (bytes == MAP_FAILED)
        err(EXIT_USAGE, "%s", path);
    return (struct file){bytes, status.st_size};
}

/* The guest appears at two addresses, which share their low 32 bits. */
static int read_code(uint8_t *bytes, size_t size, const struct pt_asid *asid, uint64_t ip,
                     void *context)
{
    size_t offset = (uint32_t)ip - GUEST_START;

    (void)asid;
    (void)context;
    if (offset >= guest.size || (ip >> 32 != 0 && ip >> 32 != UINT32_MAX))
        return -pte_nomap;
    size = MIN(size, guest.size - offset);
    memcpy(bytes, guest.bytes + offset, size);
    return (int)size;
}

static bool passes_filter(uint32_t address)
{
    bool inside = address >= filter.a && address < filter.b, was_open = filter.open;

    if (filter.kind != BETWEEN)
        return filter.kind == ALL || inside == (filter.kind == INSIDE);
    filter.open = was_open ? address != filter.b : address == filter.a;
    return was_open;
}

static bool take_event_at(uint32_t address)
{
    for (unsigned i = 0; i < events_pending; i++) {
        if (event_at[i] == address) {
            event_at[i] = event_at[--events_pending];
            unfinished[address - GUEST_START] = true;
            return true;
        }
    }
    return false;
}

/* The next recorded address that the trace has to show, or 0 at the end. */
static uint32_t next_recorded(uint32_t decoded)
{
    while (record < record_end) {
        uint32_t address = *record++;

        if (passes_filter(address) && (address == decoded || !take_event_at(address)))
            return address;
    }
    return 0;
}

static void on_event(const struct pt_event *event)
{
    uint32_t at;

    if (event->type == ptev_async_branch)
        at = event->variant.async_branch.from;
    else if (event->type == ptev_async_disabled)
        at = event->variant.async_disabled.at;
    else
        return;
    events++;
    /* A storm of interrupts repeats one address, and the newest matters most. */
    events_pending -= events_pending == MAX_EVENTS;
    event_at[events_pending++] = at;
}

static int on_insn(const struct pt_insn *insn)
{
    uint32_t recorded = next_recorded(insn->ip);

    if (recorded != (uint32_t)insn->ip)
        errx(EXIT_FAILURE, "instruction %" PRIu64 ": decoded %" PRIx64 ", recorded %" PRIx32,
             instructions, insn->ip, recorded);
    events_pending = 0;
    instructions++;
    aliased += insn->ip >> 32 != 0;
    return 0;
}

static void check(int status)
{
    if (status < 0)
        errx(EXIT_FAILURE, "instruction %" PRIu64 ": libipt: %s", instructions,
             pt_errstr(pt_errcode(status)));
}

static void compare_path(struct pt_config config, struct file recorded)
{
    record = (const uint32_t *)recorded.bytes;
    record_end = record + recorded.size / sizeof(*record);
    check(decode_flow(&(struct decode_job){config, read_code, on_event, on_insn}));

    uint32_t missing = next_recorded(0);

    if (missing)
        errx(EXIT_FAILURE, "instruction %" PRIu64 ": the trace ends, recorded %" PRIx32,
             instructions, missing);
    printf("instructions=%" PRIx64 "\naliased=%" PRIx64 "\nevents=%" PRIx64 "\n", instructions,
           aliased, events);
    for (unsigned offset = 0; offset < GUEST_START; offset++)
        if (unfinished[offset])
            printf("unfinished=%x\n", GUEST_START + offset);
}

static void parse_filter(char **words)
{
    static const char *const kinds[] = {
        [INSIDE] = "inside", [OUTSIDE] = "outside", [BETWEEN] = "between"};

    for (filter.kind = INSIDE; strcmp(words[0], kinds[filter.kind]) != 0; filter.kind++)
        if (filter.kind == BETWEEN)
            errx(EXIT_USAGE, "unknown filter %s", words[0]);
    filter.a = strtoul(words[1], NULL, 0);
    filter.b = strtoul(words[2], NULL, 0);
}

int main(int argc, char **argv)
{
    bool packets = argc == 3 && strcmp(argv[1], "packets") == 0;
    bool path = (argc == 5 || argc == 8) && strcmp(argv[1], "path") == 0;

    if (!packets && !path)
        errx(EXIT_USAGE, "usage: packets TRACE | path TRACE GUEST RECORD [FILTER A B]");

    struct file trace = map(argv[2]);
    struct pt_config config = decode_config(trace.bytes, trace.size);

    config.errata.bdm70 = 1;
    if (packets) {
        check(decode_packets(&config, stdout));
        return 0;
    }
    if (argc == 8)
        parse_filter(argv + 5);
    guest = map(argv[3]);
    compare_path(config, map(argv[4]));
    return 0;
}
