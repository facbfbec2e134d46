/*
 * Hazard:   threads that are not really in ring 3, or memory that is not really paged on demand,
 *           would make the benchmarks unfair to Linux and mlockall meaningless.
 * Stimulus: what ring 3 may not do; and touching pages, before and after mlockall.
 * Failure:  no exception or the wrong one, a count of page faults that is not exact, a page that
 *           is not zeroed, or memory that does not come back.
 */
#include "kernel/cpu/msr.h"
#include "kernel/mm/page.h"
#include "tests/futex/fixture.h"

enum { PAGES = 32 };
enum { PF_PRESENT = 1, PF_WRITE = 2, PF_USER = 4, PF_FETCH = 16 };
#define PAGE_FAULT(bits) FAULT(VECTOR_PAGE_FAULT, PF_USER | (bits))

static void disable_interrupts(void *unused)
{
    (void)unused;
    irq_disable();
}

static void read_from(void *address)
{
    __asm__ volatile("cmpb $0, (%0)" : : "r"(address) : "cc");
}

static void write_to(void *address)
{
    __asm__ volatile("movb $0, (%0)" : : "r"(address) : "memory");
}

static void write_below_stack(void *unused)
{
    (void)unused;
    write_to((char *)__builtin_frame_address(0) - USER_STACK_SIZE);
}

static void jump_to_stack(void *unused)
{
    (void)unused;
    __asm__ volatile("push $0x0b0f; jmp *%rsp"); /* UD2, should it run */
}

static void expect_crash(struct test *t, void (*function)(void *), const void *argument,
                         fault_t expected, const char *what)
{
    struct fixture fixture;

    if (!fixture_open(&fixture, t))
        return;
    fixture_start(&fixture, function, (void *)argument, PRIORITY_NORMAL, ANY_CPU);
    if (!process_join_for(fixture.process, PATIENCE))
        test_fail(t, "%s did not end its thread", what);
    test_context(t, "%s", what);
    if (test_ok(t))
        expect_hex(t, fixture.process->crash, expected, "the exception");
    fixture.process->crash = NO_FAULT;
    fixture_close(&fixture);
}

static void ring3(struct test *t)
{
    struct fixture fixture;

    if (!fixture_open(&fixture, t))
        return;
    expect_call(caller_at(&fixture, PRIORITY_NORMAL), REQUEST(UINT64_MAX, 0), ERROR_NO_SUCH_CALL,
                "an unknown call");
    fixture_close(&fixture);
    expect_crash(t, disable_interrupts, NULL, FAULT_GP, "CLI");
    expect_crash(t, read_from, &boot_cpu, PAGE_FAULT(PF_PRESENT), "reading the kernel's data");
    expect_crash(t, write_to, text_end, PAGE_FAULT(PF_PRESENT | PF_WRITE), "writing a constant");
    expect_crash(t, read_from, NULL, PAGE_FAULT(0), "reading address 0");
    expect_crash(t, write_below_stack, NULL, PAGE_FAULT(PF_WRITE), "overflowing the stack");
    if (msr_read(MSR_EFER) & EFER_NXE)
        expect_crash(t, jump_to_stack, NULL, PAGE_FAULT(PF_PRESENT | PF_FETCH),
                     "running the stack");
}

TEST(ring3, 400, "futex.ring3", "a thread in ring 3 is kept from what belongs to the kernel");

struct walk {
    uint64_t *heap;
    uint64_t pages_not_zero;
};

static void walk_heap(void *argument)
{
    struct walk *walk = argument;

    for (uint64_t offset = 0; offset < PAGES * PAGE_SIZE; offset += PAGE_SIZE)
        walk->pages_not_zero +=
            __atomic_exchange_n(&walk->heap[offset / sizeof(uint64_t)], 1, __ATOMIC_RELAXED) != 0;
}

/* Has a new thread touch each page of `heap` and the first of its stack. */
static void expect_walk(struct fixture *fixture, uint64_t *heap, uint64_t faults, uint64_t not_zero,
                        const char *what)
{
    struct walk *walk = fixture_alloc(fixture, sizeof(*walk));
    uint64_t before = fixture->process->space.faults;

    if (!heap)
        test_error(fixture->t, "out of memory for %d pages", PAGES);
    if (!heap || !walk)
        return;
    walk->heap = heap;

    struct thread *thread = fixture_start(fixture, walk_heap, walk, PRIORITY_NORMAL, ANY_CPU);

    test_context(fixture->t, "%s", what);
    if (!fixture_await(fixture, load_acquire(thread->place) == THREAD_DEAD, "the thread's end"))
        return;
    expect_eq(fixture->t, fixture->process->space.faults - before, faults, "page faults");
    expect_eq(fixture->t, thread->events.counts[SOFTWARE_PAGE_FAULTS], faults,
              "page-faults events");
    expect_eq(fixture->t, walk->pages_not_zero, not_zero, "pages that were not zero");
}

static uint64_t *new_heap(struct fixture *fixture)
{
    return space_map(&fixture->process->space, PAGES * PAGE_SIZE);
}

static void walk_twice(struct test *t)
{
    struct fixture fixture;

    if (!fixture_open(&fixture, t))
        return;

    uint64_t *heap = new_heap(&fixture);

    expect_walk(&fixture, heap, PAGES + 1, 0, "a new heap and stack");
    expect_walk(&fixture, heap, 1, PAGES, "the same heap and a new stack");
    fixture_close(&fixture);
}

/* The second process gets the pages that the first one dirtied, and its threads' kernel stacks. */
static void demand_paging(struct test *t)
{
    walk_twice(t);

    uint64_t free_before = page_free_bytes();

    walk_twice(t);
    test_context(t, "after the process");
    expect_eq(t, page_free_bytes(), free_before, "free bytes");
}

TEST(demand_paging, 401, "futex.demand-paging",
     "each page of heap and stack faults once, comes zeroed, and is freed");

static void walk_after_mlockall(struct test *t, uint64_t flags, const char *old, const char *new)
{
    struct fixture fixture;

    if (!fixture_open(&fixture, t))
        return;

    struct caller caller = caller_at(&fixture, PRIORITY_NORMAL);
    uint64_t *old_heap = new_heap(&fixture);
    uint64_t stack_faults = flags & LOCK_FUTURE ? 0 : 1;

    expect_call(caller, REQUEST(CALL_MLOCKALL, 0), ERROR_INVALID, "mlockall with no flag");
    expect_call(caller, REQUEST(CALL_MLOCKALL, 7), ERROR_INVALID, "mlockall with an unknown flag");
    expect_call(caller, REQUEST(CALL_MLOCKALL, flags), 0, "mlockall");
    expect_walk(&fixture, old_heap, (flags & LOCK_CURRENT ? 0 : PAGES) + stack_faults, 0, old);
    expect_walk(&fixture, new_heap(&fixture), (flags & LOCK_FUTURE ? 0 : PAGES) + stack_faults, 0,
                new);
    fixture_close(&fixture);
}

static void mlockall(struct test *t)
{
    walk_after_mlockall(t, LOCK_CURRENT, "current, old heap", "current, new heap");
    walk_after_mlockall(t, LOCK_FUTURE, "future, old heap", "future, new heap");
    walk_after_mlockall(t, LOCK_CURRENT | LOCK_FUTURE, "both, old heap", "both, new heap");
}

TEST(mlockall, 402, "futex.mlockall", "mlockall faults in current memory, future memory, or both");

static void mlockall_short(struct fixture *fixture)
{
    struct space *space = &fixture->process->space;
    struct caller caller = caller_at(fixture, PRIORITY_NORMAL);
    uint64_t too_much = page_free_bytes() + MIB;

    expect_call(caller, WAKE(fixture->words, 1), 0, "a call that faults the caller's stack in");
    if (!space_map(space, too_much))
        test_error(fixture->t, "out of memory for page tables");

    uint64_t free_before = page_free_bytes();

    expect_call(caller, REQUEST(CALL_MLOCKALL, LOCK_CURRENT | LOCK_FUTURE), ERROR_NO_MEMORY,
                "mlockall of more than there is");
    if (test_ok(fixture->t))
        expect_eq(fixture->t, free_before - page_free_bytes(), 0,
                  "bytes kept by the failed mlockall");
    if (test_ok(fixture->t))
        expect_walk(fixture, new_heap(fixture), PAGES + 1, 0, "after the failure");
    expect_call(caller, REQUEST(CALL_MLOCKALL, LOCK_FUTURE), 0, "mlockall of future memory");
    free_before = page_free_bytes();
    if (test_ok(fixture->t) && space_map(space, too_much))
        test_fail(fixture->t, "%lu locked bytes were mapped, with only %lu free", too_much,
                  free_before);
    if (test_ok(fixture->t))
        expect_eq(fixture->t, free_before - page_free_bytes(), 0,
                  "bytes kept by the failed mapping");
}

FIXTURE_TEST(mlockall_short, 403, "futex.mlockall-short",
             "mlockall fails, and takes nothing, when memory is short");
