/* Traces the user code of a child process, which works only when it is told to. */
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/linux-probe/probe.h"

#define PAGE 4096UL

enum { EARLY_CALLS = 256, BURSTS_PER_PAGE = 16 }; /* a call takes at least 3 bytes of trace */
enum { SAMPLE_NS = 20000000, SAMPLE_BYTES = 256, WANTED_SAMPLES = 3, POLL_US = 10000, POLLS = 500 };
enum { MAPPED_PAGES = 2 }; /* an event's header page, and one for its records */

struct worker {
    pid_t pid;
    int orders[2], replies[2];
};

struct event {
    int file;
    volatile struct perf_event_mmap_page *header;
};

/* Their bodies differ, or the compiler would give them one address. */
static volatile unsigned early_count, final_count;

static void early_call(void)
{
    early_count++;
}

static void final_call(void)
{
    final_count++;
}

static void start_worker(struct worker *worker)
{
    bool is_final;

    require(pipe(worker->orders) == 0 && pipe(worker->replies) == 0, "pipe");
    worker->pid = fork();
    require(worker->pid >= 0, "fork");
    if (worker->pid)
        return;
    while (read(worker->orders[0], &is_final, 1) == 1) {
        void (*volatile call)(void) = is_final ? final_call : early_call;

        for (unsigned left = is_final ? FINAL_CALLS : EARLY_CALLS; left; left--)
            call();
        require(write(worker->replies[1], &is_final, 1) == 1, "the worker's reply");
    }
    _exit(1);
}

static void work(const struct worker *worker, bool is_final)
{
    require(write(worker->orders[1], &is_final, 1) == 1 &&
                read(worker->replies[0], &is_final, 1) == 1,
            "running the worker");
}

static void end_worker(const struct worker *worker)
{
    kill(worker->pid, SIGKILL);
    waitpid(worker->pid, NULL, 0);
    for (int end = 0; end < 2; end++) {
        close(worker->orders[end]);
        close(worker->replies[end]);
    }
}

/* A buffer that cannot be written to is one that the kernel overwrites when it is full. */
static void *map(int file, size_t pages, size_t first_page, bool overwrite)
{
    void *start = mmap(NULL, pages * PAGE, PROT_READ | (overwrite ? 0 : PROT_WRITE), MAP_SHARED,
                       file, (off_t)(first_page * PAGE));

    require(start != MAP_FAILED, "mapping a perf buffer");
    return start;
}

static struct event open_trace(const struct recording *how, pid_t worker)
{
    struct perf_event_attr wanted = {.type = how->pmu,
                                     .size = sizeof(wanted),
                                     .disabled = 1,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1};
    int file = (int)syscall(SYS_perf_event_open, &wanted, how->per_thread ? worker : -1,
                            how->per_thread ? -1 : 0, -1, 0);

    require(file >= 0, "opening the intel_pt event");

    struct event trace = {file, map(file, MAPPED_PAGES, 0, false)};

    trace.header->aux_offset = MAPPED_PAGES * PAGE;
    trace.header->aux_size = how->pages * PAGE;
    return trace;
}

static struct event open_sampler(int leader)
{
    struct perf_event_attr wanted = {.type = PERF_TYPE_SOFTWARE,
                                     .config = PERF_COUNT_SW_CPU_CLOCK,
                                     .size = sizeof(wanted),
                                     .sample_period = SAMPLE_NS,
                                     .sample_type = PERF_SAMPLE_AUX,
                                     .aux_sample_size = SAMPLE_BYTES};
    int file = (int)syscall(SYS_perf_event_open, &wanted, -1, 0, leader, 0);

    require(file >= 0, "opening an event for AUX samples, which needs Linux 5.5,");
    return (struct event){file, map(file, MAPPED_PAGES, 0, true)};
}

static void set_enabled(struct event trace, bool on)
{
    require(ioctl(trace.file, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) == 0,
            on ? "enabling the trace" : "disabling the trace");
}

/* With no counters Linux takes no PT interrupt, so only a stop brings the head up to date. */
static void make_room(struct event trace)
{
    set_enabled(trace, false);
    trace.header->aux_tail = trace.header->aux_head;
    set_enabled(trace, true);
}

static void close_event(struct event event)
{
    munmap((void *)event.header, MAPPED_PAGES * PAGE);
    close(event.file);
}

/* Two copies end to end, in which any stretch of the ring is in one piece. The caller frees them.
 */
static uint8_t *unrolled(const uint8_t *ring, size_t size)
{
    uint8_t *twice = malloc(2 * size);

    require(twice, "malloc");
    memcpy(twice, ring, size);
    memcpy(twice + size, twice, size);
    return twice;
}

/*
 * A sample is its header, the size of its trace, and that trace. If the driver copies nothing, that
 * place keeps parts of older samples, so it must be found in the AUX buffer.
 */
static bool sample_has_trace(struct event sampler, uint64_t at, const uint8_t *ring, size_t size)
{
    static const uint8_t padding[SAMPLE_BYTES];
    uint8_t *trace = unrolled(ring, size);
    uint8_t *records = unrolled((const uint8_t *)sampler.header + PAGE, PAGE);
    struct {
        struct perf_event_header header;
        uint64_t size;
        uint8_t trace[SAMPLE_BYTES];
    } sample;

    memcpy(&sample, records + at % PAGE, sizeof(sample));

    bool has_trace = sample.header.type == PERF_RECORD_SAMPLE && sample.size == SAMPLE_BYTES &&
                     memcmp(sample.trace, padding, SAMPLE_BYTES) != 0 &&
                     memmem(trace, 2 * size, sample.trace, SAMPLE_BYTES);

    free(records);
    free(trace);
    return has_trace;
}

static unsigned await_samples(struct event sampler, const uint8_t *ring, size_t size)
{
    uint64_t head = sampler.header->data_head;
    unsigned samples = 0;

    for (unsigned polls = 0; polls < POLLS && samples < WANTED_SAMPLES; polls++) {
        usleep(POLL_US);
        samples += sampler.header->data_head != head && sample_has_trace(sampler, head, ring, size);
        head = sampler.header->data_head;
    }
    return samples;
}

/* The buffer has been lapped, so all of it is trace, with the oldest byte at the head. */
static struct decoded decode_ring(const uint8_t *ring, size_t size, uint64_t head)
{
    uint8_t *trace = unrolled(ring, size);
    struct decoded found = decode(trace + head % size, size, final_call);

    free(trace);
    return found;
}

/* Nothing here restarts the event after the sleep: that is for the kernel to do. */
struct decoded record(const struct recording *how, unsigned *samples)
{
    struct worker worker;
    struct event sampler = {0};

    start_worker(&worker);

    struct event trace = open_trace(how, worker.pid);
    uint8_t *ring = map(trace.file, how->pages, MAPPED_PAGES, how->snapshot);

    if (how->snapshot)
        sampler = open_sampler(trace.file);
    set_enabled(trace, true);
    for (unsigned burst = 0; burst < how->pages * BURSTS_PER_PAGE; burst++) {
        work(&worker, false);
        if (!how->snapshot)
            make_room(trace);
    }
    if (how->sleeps)
        sleep_in_s3();
    if (sampler.header)
        *samples = await_samples(sampler, ring, how->pages * PAGE);
    work(&worker, true);
    set_enabled(trace, false);

    struct decoded found = decode_ring(ring, how->pages * PAGE, trace.header->aux_head);

    if (sampler.header)
        close_event(sampler);
    munmap(ring, how->pages * PAGE);
    close_event(trace);
    end_worker(&worker);
    return found;
}
