#include "kernel/record/record.h"

#include "kernel/cpu/x86.h"
#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/power/phase.h"

_Static_assert(sizeof(struct record) <= RECORD_LOG_OFFSET, "the log would overlap the header");

enum { CACHE_LINE = 64 };

/* The log's first eighth is its head, the next is for kept lines, and the rest is the ring. */
struct log {
    char *bytes;
    size_t head_size, ring_offset, ring_size;
    struct record_extent extent;
};

/* A reset empties the caches without writing them back. */
static void persist(const void *start, size_t size)
{
    memory_fence();
    for (uintptr_t line = align_down((uintptr_t)start, CACHE_LINE); line < (uintptr_t)start + size;
         line += CACHE_LINE)
        __asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
    memory_fence();
}

static uint64_t mix(uint64_t value)
{
    return random_next(&value);
}

static uint64_t word_at(const void *structure, size_t offset)
{
    uint64_t word;

    __builtin_memcpy(&word, (const char *)structure + offset, sizeof(word));
    return word;
}

uint64_t record_checksum(const void *structure, size_t size)
{
    uint64_t sum = size;

    for (size_t offset = 0; offset + sizeof(sum) < size; offset += sizeof(sum))
        sum = mix(sum ^ word_at(structure, offset));
    return sum;
}

static bool sealed(const void *structure, size_t size)
{
    return record_checksum(structure, size) == word_at(structure, size - sizeof(uint64_t));
}

/* Copies out the later of two copies that is whole. Each starts with its sequence number. */
static bool load(void *into, const void *copies, size_t size)
{
    size_t later = word_at(copies, size) > word_at(copies, 0);

    for (size_t i = 0; i < 2; i++)
        if (sealed(memcpy(into, (const char *)copies + (later ^ i) * size, size), size))
            return true;
    memset(into, 0, size);
    return false;
}

/* Writes `value` over the copy that it was not loaded from. */
#define STORE(copies, value)                                         \
    do {                                                             \
        (value).sequence++;                                          \
        (value).checksum = record_checksum(&(value), sizeof(value)); \
        (copies)[(value).sequence % 2] = (value);                    \
        persist(&(copies)[(value).sequence % 2], sizeof(value));     \
    } while (0)

static bool open_log(struct record_handle record, struct log *log)
{
    size_t size = record.size - RECORD_LOG_OFFSET;
    const struct record_extent *e = &log->extent;

    log->bytes = (char *)record.memory + RECORD_LOG_OFFSET;
    log->head_size = size / 8;
    log->ring_offset = 2 * log->head_size;
    log->ring_size = size - log->ring_offset;
    return load(&log->extent, record.memory->extents, sizeof(*e)) && e->head_end <= e->kept_end &&
           e->kept_end <= log->ring_offset && e->ring_start <= e->ring_end &&
           e->ring_end - e->ring_start <= log->ring_size;
}

static size_t ring_index(const struct log *log, uint64_t position)
{
    return log->ring_offset + position % log->ring_size;
}

/* The log's sum is over all bytes in use, so a byte can be added or taken out on its own. */
static uint64_t weight(const struct log *log, size_t index)
{
    return mix(index << 8 | (uint8_t)log->bytes[index]);
}

static void put(struct log *log, size_t index, char c)
{
    log->bytes[index] = c;
    log->extent.log_sum += weight(log, index);
}

static void put_in_front(struct log *log, struct slice line)
{
    size_t start = log->extent.kept_end;

    for (size_t i = 0; i < line.length; i++)
        put(log, start + i, line.data[i]);
    put(log, start + line.length, '\n');
    persist(log->bytes + start, line.length + 1);
    log->extent.kept_end += line.length + 1;
}

static void put_in_ring(struct log *log, struct slice line)
{
    size_t size = line.length + 1, first = ring_index(log, log->extent.ring_end);
    size_t before_wrap = MIN(size, log->ring_offset + log->ring_size - first);

    for (size_t i = 0; i < line.length; i++)
        put(log, ring_index(log, log->extent.ring_end++), line.data[i]);
    put(log, ring_index(log, log->extent.ring_end++), '\n');
    persist(log->bytes + first, before_wrap);
    persist(log->bytes + log->ring_offset, size - before_wrap);
}

/* Reads the line at `position`, in the ring or in front of it, and moves past it. */
static struct slice read_line(const struct log *log, bool in_ring, uint64_t *position, uint64_t end,
                              char buffer[RECORD_LINE_MAX])
{
    size_t length = 0;

    while (*position < end) {
        char c = log->bytes[in_ring ? ring_index(log, *position) : *position];

        ++*position;
        if (c == '\n')
            break;
        if (length < RECORD_LINE_MAX)
            buffer[length++] = c;
    }
    return (struct slice){buffer, length};
}

static bool is_result(struct slice line)
{
    return line.length && *line.data != '#';
}

/* A result is kept if there is room. If there is none, the log no longer matches its plan. */
static void evict_oldest(struct log *log)
{
    struct record_extent *e = &log->extent;
    char buffer[RECORD_LINE_MAX];
    uint64_t start = e->ring_start;
    struct slice line = read_line(log, true, &e->ring_start, e->ring_end, buffer);

    for (uint64_t position = start; position < e->ring_start; position++)
        e->log_sum -= weight(log, ring_index(log, position));
    if (is_result(line) && e->kept_end + line.length < log->ring_offset) {
        put_in_front(log, line);
    } else {
        e->dropped_lines++;
        e->dropped_bytes += e->ring_start - start;
    }
}

static bool ring_has_room(const struct log *log, struct slice line)
{
    return log->extent.ring_end - log->extent.ring_start + line.length < log->ring_size;
}

void record_append(struct record_handle record, struct slice line)
{
    struct log log;

    if (!open_log(record, &log))
        return;
    line.length = MIN(line.length, (size_t)RECORD_LINE_MAX);
    if (!ring_has_room(&log, line)) {
        while (!ring_has_room(&log, line))
            evict_oldest(&log);
        /* The old lines must be given up before they are overwritten. */
        STORE(record.memory->extents, log.extent);
    }
    if (!log.extent.ring_end && log.extent.kept_end + line.length < log.head_size) {
        put_in_front(&log, line);
        log.extent.head_end = log.extent.kept_end;
    } else {
        put_in_ring(&log, line);
    }
    STORE(record.memory->extents, log.extent);
}

void record_append_lines(struct record_handle record, struct slice log)
{
    for (struct slice line; slice_split(&log, '\n', &line) && log.data;)
        record_append(record, line);
}

void record_describe_dropped(struct text *note, uint64_t lines, uint64_t bytes)
{
    text_add(note,
             "# dropped: lines=%lu bytes=%lu from the middle of the log; raise logsize=", lines,
             bytes);
}

/* The kept lines are the ring's first results, so the cursor's count tells which it has passed. */
void record_for_each_new_line(struct record_handle record, struct record_cursor *cursor,
                              record_visitor *visit, void *context)
{
    char buffer[RECORD_LINE_MAX];
    struct log log;
    const struct record_extent *e = &log.extent;

    if (!open_log(record, &log))
        return;
    while (cursor->head < e->head_end)
        visit(read_line(&log, false, &cursor->head, e->head_end, buffer), context);
    if (cursor->ring < e->ring_start) {
        struct text note = text_in(buffer, sizeof(buffer));

        record_describe_dropped(&note, e->dropped_lines, e->dropped_bytes);
        if (e->dropped_lines)
            visit(slice_of(note.data), context);
        for (uint64_t position = e->head_end, count = 1; position < e->kept_end; count++) {
            struct slice line = read_line(&log, false, &position, e->kept_end, buffer);

            if (count > cursor->results)
                visit(line, context);
            cursor->results = MAX(cursor->results, count);
        }
        cursor->ring = e->ring_start;
    }
    while (cursor->ring < e->ring_end) {
        struct slice line = read_line(&log, true, &cursor->ring, e->ring_end, buffer);

        cursor->results += is_result(line);
        visit(line, context);
    }
}

void record_for_each_line(struct record_handle record, record_visitor *visit, void *context)
{
    record_for_each_new_line(record, &(struct record_cursor){0}, visit, context);
}

struct record_place record_get_place(struct record_handle record)
{
    struct record_place place;

    load(&place, record.memory->places, sizeof(place));
    place.test[sizeof(place.test) - 1] = '\0';
    place.phase %= RECORD_PHASES;
    return place;
}

void record_set_place(struct record_handle record, struct record_place place)
{
    STORE(record.memory->places, place);
}

bool record_run_valid(const struct record_run *run)
{
    return run->magic == RECORD_MAGIC && run->version == RECORD_VERSION &&
           sealed(run, sizeof(*run)) && run->size >= RECORD_SIZE_MIN &&
           run->words_size <= sizeof(run->words);
}

bool record_intact(struct record_handle record)
{
    struct record_place place;
    struct log log;
    uint64_t sum = 0;

    if (!record_run_valid(&record.memory->run) || record.memory->run.size != record.size ||
        !load(&place, record.memory->places, sizeof(place)) || !open_log(record, &log))
        return false;
    for (size_t index = 0; index < log.extent.kept_end; index++)
        sum += weight(&log, index);
    for (uint64_t position = log.extent.ring_start; position < log.extent.ring_end; position++)
        sum += weight(&log, ring_index(&log, position));
    return sum == log.extent.log_sum;
}

void record_create(struct record_handle record, const struct record_run *run)
{
    struct record *memory = record.memory;
    struct record_extent empty = {0};

    memset(memory, 0, sizeof(*memory));
    memory->run = *run;
    memory->run.magic = RECORD_MAGIC;
    memory->run.version = RECORD_VERSION;
    memory->run.size = record.size;
    memory->run.checksum = record_checksum(&memory->run, sizeof(memory->run));
    STORE(memory->extents, empty);
    record_set_place(record, (struct record_place){.phase = PHASE_BOOT});
    persist(memory, sizeof(*memory));
}

void record_erase(struct record_handle record)
{
    persist(memset(record.memory, 0, sizeof(struct record)), sizeof(struct record));
}

void record_parts_in_use(struct record_handle record, struct memory_range parts[RECORD_PARTS])
{
    struct log log;

    parts[0] = parts[1] = (struct memory_range){0};
    if (!open_log(record, &log))
        return;

    size_t ring = RECORD_LOG_OFFSET + log.ring_offset;

    parts[0].end = align_up(RECORD_LOG_OFFSET + log.extent.kept_end, PAGE_SIZE);
    parts[1].start = align_down(ring, PAGE_SIZE);
    parts[1].end = align_up(ring + MIN(log.extent.ring_end, log.ring_size), PAGE_SIZE);
}
