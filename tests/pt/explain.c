#include "tests/pt/explain.h"

#include "kernel/cpu/msr.h"
#include "kernel/lib/cpu_list.h"
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"

enum { DUMP_BYTES = 128, DUMP_ROW = 16, CPUS_A_LINE = 256 };

static const struct region *nearest_region(const struct output *output, phys_t address)
{
    const struct region *nearest = NULL;
    uint64_t least = UINT64_MAX;

    for (const struct region *r = output->regions; r < output->regions + output->count; r++) {
        uint64_t distance = address < r->start ? r->start - address
                                               : address - MIN(address, r->start + r->size - 1);

        if (distance < least) {
            least = distance;
            nearest = r;
        }
    }
    return least <= PAGE_SIZE ? nearest : NULL;
}

void text_add_place(struct text *text, const struct output *output, phys_t address)
{
    const struct region *region = nearest_region(output, address);

    if (!region)
        return text_add(text, "in a guard page, but next to no region of the output");

    phys_t end = region->start + region->size;

    if (address < region->start)
        text_add(text, "%lu bytes before the start of", region->start - address);
    else if (address < end)
        text_add(text, "outside the bytes that the output MSRs account for, in");
    else if (address == end)
        text_add(text, "just past the end of");
    else
        text_add(text, "%lu bytes past the end of", address - end);
    text_add(text, " region %zu (%#lx-%#lx)", (size_t)(region - output->regions), region->start,
             end - 1);
}

static uint64_t value_or_zero(uint32_t msr)
{
    uint64_t value = 0;

    msr_try_read(msr, &value);
    return value;
}

static void log_registers(const struct check *c, bool by_field)
{
    log_note("registers: at=failure cpu=%u ctl=%#lx status=%#lx base=%#lx mask_ptrs=%#lx", c->index,
             value_or_zero(IA32_RTIT_CTL), value_or_zero(IA32_RTIT_STATUS),
             value_or_zero(IA32_RTIT_OUTPUT_BASE), value_or_zero(IA32_RTIT_OUTPUT_MASK_PTRS));
    for (size_t i = 0; i < TRACE_MSRS && by_field; i++)
        if (value_or_zero(trace_msrs[i].number))
            log_note("  %s",
                     REGISTER_TEXT(trace_msrs[i].number, value_or_zero(trace_msrs[i].number)));
}

static void log_span(const struct check *c, const char *role, phys_t start, uint64_t size)
{
    log_note("memory: cpu=%u role=%s span=%#lx+%#lx", c->index, role, start, size);
}

static void log_entry(const uint64_t *table, size_t index)
{
    uint64_t entry = table[index];
    struct text meaning = TEXT(LOG_LINE_MAX);

    if (entry & TOPA_END)
        text_add(&meaning, "END, to the table");
    else
        text_add(&meaning, "%lu KiB", PAGE_SIZE / KIB << (entry >> 6 & 0xf));
    log_note("  entry %zu is %#lx: %s at %#lx%s%s", index, entry, meaning.data,
             entry & TOPA_ADDRESS, entry & TOPA_INT ? ", INT" : "",
             entry & TOPA_STOP ? ", STOP" : "");
}

static void log_output(const struct check *c)
{
    const struct region *first = c->output.regions, *end = first + c->output.count;

    for (const struct region *r = first; r < end; r++)
        log_span(c, "buffer", r->start, r->size);
    for (const struct region *r = first; r < end && c->output.topa; r++) {
        if (r == first || r[-1].table != r->table) {
            log_span(c, "table", r->table, PAGE_SIZE);
            log_note("the ToPA table at %#lx holds", r->table);
        }
        log_entry(phys_to_virt(r->table), r->index);
        if (r + 1 == end || r[1].table != r->table)
            log_entry(phys_to_virt(r->table), r->index + 1);
    }
}

static void log_stray_bytes(const struct check *c)
{
    log_span(c, "stray", c->stray.start, c->stray.size);
    log_note("the stray bytes, where %02x was expected, on cpu %u:", GUARD_MARK, c->index);
    log_hex_dump(c->stray.start, phys_to_virt(c->stray.start),
                 MIN(c->stray.size, (uint64_t)DUMP_BYTES));
}

/* A check can fail before it has captured its trace, which then ends where the marks begin. */
static void capture_what_was_written(struct check *c)
{
    static uint8_t bytes[64 * KIB];
    size_t most = MIN(c->output.size, sizeof(bytes));

    output_copy(&c->output, c->capture_start, most, bytes);
    c->capture.bytes = bytes;
    c->capture.size = guarded_count_written(bytes, most);
    c->capture.cut_short = true;
}

/* The bytes that lead up to a stray write, if the capture has them; else the last of all. */
static void log_buffer_bytes(const struct check *c)
{
    const struct region *region = c->stray.size ? nearest_region(&c->output, c->stray.start) : NULL;
    size_t end = c->capture.size;

    if (region && c->stray.start >= region->start + region->size) {
        uint64_t position = 0;

        for (const struct region *r = c->output.regions; r <= region; r++)
            position += r->size;
        end = MIN(end, (position + c->output.size - c->capture_start - 1) % c->output.size + 1);
        log_note("that region's end is at offset %#zx of the trace", end);
    }

    size_t start = align_down(end - MIN(end, (size_t)DUMP_BYTES), DUMP_ROW);

    log_note("the trace in the buffer up to offset %#zx, on cpu %u:", end, c->index);
    log_hex_dump(start, c->capture.bytes + start, end - start);
}

void explain_failure(struct check *c)
{
    bool in_full = !c->failures->counts[c->core_type];

    if (c->capture.bytes && !c->capture.size && c->output.count)
        capture_what_was_written(c);
    log_registers(c, in_full);
    if (in_full)
        log_output(c);
    if (in_full && c->stray.size)
        log_stray_bytes(c);
    if (in_full && c->capture.size)
        log_buffer_bytes(c);
    if (c->capture.size)
        trace_export(&c->test, &(struct trace_export){.cpu = c->index,
                                                      .bytes = c->capture.bytes,
                                                      .size = c->capture.size,
                                                      .mid_stream = c->capture.mid_stream,
                                                      .cut_short = c->capture.cut_short});
}

bool next_cpu_list(const struct cpu_set *cpus, unsigned *next, struct text *list)
{
    for (*list = text_in(list->data, list->capacity); !list->length && *next < CPUS_MAX;) {
        struct cpu_set part = {0};

        for (unsigned end = *next + CPUS_A_LINE; *next < end; ++*next)
            if (cpu_set_has(cpus, *next))
                cpu_set_add(&part, *next);
        cpu_set_format(&part, list);
    }
    return list->length;
}

void name_failed_cpus(struct test *t, const struct failures *failures, unsigned checked)
{
    static const char *const nouns[CORE_TYPES] = {"cpu", "P core", "E core"};
    struct text reason = {t->reason, sizeof(t->reason), strlen(t->reason)};
    struct text list = TEXT(LOG_LINE_MAX), named = TEXT(TEST_TEXT_MAX);
    unsigned total = 0;

    for (enum core_type type = 0; type < CORE_TYPES; type++) {
        unsigned count = failures->counts[type];

        if (!count)
            continue;
        for (unsigned next = 0; next_cpu_list(&failures->cpus[type], &next, &list);)
            log_note("failed: core=%s cpus=%s", core_type_word(type), list.data);
        text_add(&named, "%s%s%s ", total ? " and " : "", nouns[type], count > 1 ? "s" : "");
        cpu_set_format(&failures->cpus[type], &named);
        total += count;
    }
    if (total && checked > 1)
        text_add(&reason, "; failed on %u of %u CPUs: %s", total, checked, named.data);
}
