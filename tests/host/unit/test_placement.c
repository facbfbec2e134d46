// Built with: kernel/sched/placement.c kernel/mm/bitmap.c
/* The real choice of CPU and the real run queues, on stand-in CPUs that never switch. */
#include <stdlib.h>
#include <string.h>

#include "kernel/sched/futex.h"
#include "kernel/sched/run_queue.h"
#include "tests/host/unit/unit.h"

enum { CPUS = 5, THREADS = 24, ALL = (1 << CPUS) - 1 };

struct cpu *cpu_table[CPUS_MAX];
unsigned cpu_table_size = CPUS;
struct run_queue run_queue_of_cpu;
struct options options;

static struct cpu cpus[CPUS];
static struct run_queue queues[CPUS];
static struct thread idle, threads[THREADS];

void unlock_and_kick(struct run_queue *queue, bool reschedule)
{
    queue->cpu->must_reschedule |= reschedule;
    spin_unlock_raw(&queue->lock);
}

void spin_until_free(const struct spinlock *lock)
{
    (void)lock;
    abort(); /* with one thread, a deadlock */
}

void preempt_if_due(void)
{
}

void futex_priority_changed(struct thread *thread)
{
    (void)thread;
}

int unit_before_each(void **state)
{
    (void)state;
    memset(threads, 0, sizeof(threads));
    for (unsigned i = 0; i < CPUS; i++) {
        cpus[i] = (struct cpu){.index = i, .state = CPU_ONLINE, .thread = &idle};
        cpus[i].per_cpu_offset = (uintptr_t)&queues[i] - (uintptr_t)&run_queue_of_cpu;
        queues[i] = (struct run_queue){.cpu = &cpus[i], .idle = &idle};
        cpu_table[i] = &cpus[i];
    }
    return 0;
}

static struct thread *wake(unsigned index, unsigned priority, uint64_t allowed)
{
    struct thread *thread = &threads[index];

    thread->priority = thread->own_priority = priority;
    thread->inherited_priority = 0;
    thread->affinity.words[0] = allowed;
    thread->only_cpu = __builtin_popcountll(allowed) == 1 ? __builtin_ctzll(allowed) : CPUS_MAX;
    thread_wake(thread);
    return thread;
}

UNIT_TEST(an_idle_cpu_comes_first_and_the_last_one_wins_a_tie)
{
    threads[0].cpu = threads[1].cpu = 3;
    assert_int_equal(wake(0, PRIORITY_LOWEST, ALL)->cpu, 3);
    assert_int_equal(wake(1, PRIORITY_HIGHEST, ALL)->cpu, 4);
    assert_true(cpus[3].must_reschedule && cpus[4].must_reschedule && !cpus[0].must_reschedule);
}

UNIT_TEST(a_cpu_with_only_lower_work_beats_a_less_loaded_one)
{
    wake(0, PRIORITY_NORMAL, BIT(0));
    wake(1, PRIORITY_LOWEST, BIT(1));
    wake(2, PRIORITY_LOWEST, BIT(1));
    assert_int_equal(wake(3, PRIORITY_NORMAL, BIT(0) | BIT(1))->cpu, 1);
    assert_int_equal(wake(4, PRIORITY_NORMAL, BIT(0) | BIT(1))->cpu, 0);
}

UNIT_TEST(a_burst_is_spread_evenly)
{
    for (unsigned i = 0; i < 4 * CPUS; i++)
        wake(i, PRIORITY_NORMAL, ALL);
    for (unsigned i = 0; i < CPUS; i++)
        assert_int_equal(queues[i].load, 4);
}

UNIT_TEST(a_thread_waits_on_cpu_0_while_its_own_is_offline)
{
    cpus[2].state = CPU_OFFLINE;
    assert_int_equal(wake(0, PRIORITY_NORMAL, BIT(2))->cpu, 0);
    cpus[2].state = CPU_ONLINE;
    evict_misplaced(&queues[0]);
    assert_int_equal(threads[0].cpu, 2);
}

static unsigned check_queue(const struct run_queue *queue, uint64_t online)
{
    unsigned load = 0, movable = 0, index = queue->cpu->index;

    for (unsigned priority = 0; priority < PRIORITIES; priority++) {
        assert_int_equal(!!(queue->levels_in_use & BIT(priority)), !!queue->levels[priority].first);
        list_for_each (node, &queue->levels[priority]) {
            const struct thread *thread = queued_thread(node);
            uint64_t usable = thread->affinity.words[0] & online;

            assert_int_equal(thread->place, THREAD_QUEUED);
            assert_int_equal(thread->cpu, index);
            assert_int_equal(thread->priority, priority);
            assert_true((usable ? usable : BIT(0)) & BIT(index));
            load++;
            movable += thread->only_cpu == CPUS_MAX;
        }
    }
    assert_int_equal(queue->load, load);
    assert_int_equal(queue->movable, movable);
    assert_false(queue->lock.held);
    return load;
}

static void toggle_cpu(unsigned index, uint64_t *online)
{
    *online ^= BIT(index);
    cpus[index].state = *online & BIT(index) ? CPU_ONLINE : CPU_OFFLINE;
    evict_misplaced(&queues[*online & BIT(index) ? 0 : index]);
}

static void block(struct thread *thread)
{
    dequeue(&queues[thread->cpu], thread);
    queues[thread->cpu].load--;
    thread->place = THREAD_BLOCKED;
}

UNIT_TEST(no_thread_is_ever_lost_or_left_where_it_may_not_run)
{
    uint64_t seed = 4, online = ALL;
    unsigned runnable = 0;

    for (int step = 0; step < 50000; step++) {
        unsigned which = random_below(&seed, THREADS), cpu = random_below(&seed, CPUS);
        unsigned priority = 1 + random_below(&seed, PRIORITY_HIGHEST),
                 action = random_below(&seed, 6);
        unsigned queued = 0;

        if (threads[which].place == THREAD_BLOCKED) {
            wake(which, priority, 1 + random_below(&seed, ALL));
            runnable++;
        } else if (action == 0) {
            block(&threads[which]);
            runnable--;
        } else if (action == 1) {
            thread_inherit_priority(&threads[which], priority);
        } else if (action == 2) {
            thread_wake(&threads[which]);
        } else if (action == 3 && cpu) {
            toggle_cpu(cpu, &online);
        } else if (online & BIT(cpu)) {
            (action == 4 ? pull_thread : push_thread)(&queues[cpu]);
        }
        for (unsigned i = 0; i < CPUS; i++)
            queued += check_queue(&queues[i], online);
        assert_int_equal(queued, runnable);
    }
}
