/*
 * Locks with priority inheritance. A lock with no waiter is only its word. One with waiters also
 * has a record in its owner's list, and the owner runs at least at the priority of the first.
 */
#include "kernel/mm/heap.h"
#include "kernel/mm/layout.h"
#include "kernel/mm/space.h"
#include "kernel/sched/futex.h"
#include "kernel/sched/ranked.h"
#include "kernel/sched/run_queue.h"
#include "kernel/user/access.h"

struct pi_lock {
    uint32_t *word; /* in the direct map */
    struct thread *owner;
    struct list waiters; /* never empty */
    struct list_node held;
};

struct pi_waiter {
    struct ranked rank;
    struct thread *thread;
    struct pi_lock *lock;
};

/* Protects all records and every thread's `pi`, since a chain of owners can lead anywhere. */
static struct spinlock chains;

static struct pi_waiter *first_waiter(const struct pi_lock *lock)
{
    return container_of(lock->waiters.first, struct pi_waiter, rank.node);
}

static struct pi_lock *find_held(const struct thread *owner, const uint32_t *word)
{
    list_for_each (node, &owner->pi.held)
        if (container_of(node, struct pi_lock, held)->word == word)
            return container_of(node, struct pi_lock, held);
    return NULL;
}

/* Recomputes the priority that `thread` inherits, and then that of each owner down the chain. */
static void propagate(struct thread *thread)
{
    INJECT(INJECT_NO_INHERIT, return );
    for (;;) {
        struct pi_waiter *waiter = thread->pi.waiting;
        unsigned inherited = PRIORITY_IDLE;

        list_for_each (node, &thread->pi.held) {
            const struct pi_waiter *first = first_waiter(container_of(node, struct pi_lock, held));

            inherited = MAX(inherited, first->rank.priority);
        }
        thread_inherit_priority(thread, inherited);
        INJECT(INJECT_NO_CHAIN, return );
        if (!waiter || waiter->rank.priority == thread->priority)
            return;
        list_remove(&waiter->lock->waiters, &waiter->rank.node);
        waiter->rank.priority = thread->priority;
        ranked_insert(&waiter->lock->waiters, &waiter->rank);
        thread = waiter->lock->owner;
    }
}

void futex_priority_changed(struct thread *thread)
{
    if (!load_acquire(thread->pi.may_own))
        return;
    spin_lock_raw(&chains);
    propagate(thread);
    spin_unlock_raw(&chains);
}

/* No wait that would close a circle is let in, so every chain ends. */
static bool leads_to(const struct thread *from, const struct thread *to)
{
    while (from != to && from->pi.waiting)
        from = from->pi.waiting->lock->owner;
    return from == to;
}

/* Returns false if that was the last waiter. The record is then freed. */
static bool remove_waiter(struct pi_waiter *waiter)
{
    struct pi_lock *lock = waiter->lock;

    list_remove(&lock->waiters, &waiter->rank.node);
    waiter->thread->pi.waiting = NULL;
    if (lock->waiters.first)
        return true;
    list_remove(&lock->owner->pi.held, &lock->held);
    __atomic_and_fetch(lock->word, ~FUTEX_WAITERS, __ATOMIC_RELEASE);
    heap_free(lock);
    return false;
}

/*
 * Takes a free lock, or marks a held one and stores its owner. FUTEX_WAITERS sends that owner's
 * unlock through `chains`; until it is set, ring 3 may change the word at any time.
 */
static long take_or_mark(uint32_t *word, const struct thread *self, struct thread **holder)
{
    for (;;) {
        uint32_t value = load_acquire(*word), id = value & FUTEX_OWNER;
        struct thread *owner = id ? thread_find(id) : NULL;

        if (!id) {
            if (compare_and_swap(*word, value, self->id | (value & FUTEX_OWNER_DIED)))
                return 0;
        } else if (!owner || !load_acquire(owner->pi.may_own)) {
            if (load_acquire(*word) == value)
                return ERROR_NO_OWNER;
        } else if (leads_to(owner, self)) {
            return ERROR_DEADLOCK;
        } else if (compare_and_swap(*word, value, value | FUTEX_WAITERS)) {
            *holder = owner;
            return 0;
        }
    }
}

static long join_waiters(uint32_t *word, struct thread *owner, struct pi_waiter *waiter)
{
    struct thread *self = waiter->thread;
    struct pi_lock *lock = find_held(owner, word);

    if (!lock) {
        lock = heap_alloc(sizeof(*lock));
        if (!lock)
            return ERROR_NO_MEMORY;
        *lock = (struct pi_lock){.word = word, .owner = owner};
        list_append(&owner->pi.held, &lock->held);
    }
    waiter->lock = lock;
    waiter->rank.priority = self->priority;
    ranked_insert(&lock->waiters, &waiter->rank);
    self->pi.waiting = waiter;
    propagate(owner);
    thread_prepare_to_block();
    return 0;
}

/* After a timeout or a cancellation. Gives false if the lock was handed over after all. */
static bool withdraw(struct pi_waiter *waiter)
{
    spin_lock_raw(&chains);
    bool waiting = waiter->thread->pi.waiting;

    if (waiting) {
        struct thread *owner = waiter->lock->owner;

        remove_waiter(waiter);
        propagate(owner);
    }
    spin_unlock_raw(&chains);
    return waiting;
}

static uint32_t *direct_word(uintptr_t address)
{
    return phys_to_virt(space_translate(thread_current()->space, address));
}

long futex_lock_pi(uintptr_t address, uint64_t timeout_ns)
{
    struct thread *self = thread_current(), *owner = NULL;
    struct pi_waiter waiter = {.thread = self};
    long error = user_check_word(address);

    if (error || compare_and_swap(*(uint32_t *)address, 0, self->id))
        return error;
    spin_lock_raw(&chains);
    error = take_or_mark((uint32_t *)address, self, &owner);
    if (owner)
        error = join_waiters(direct_word(address), owner, &waiter);
    spin_unlock_raw(&chains);
    if (!waiter.lock)
        return error;
    if (thread_block(time_after(timeout_ns)) && !load_acquire(self->cancelled))
        return 0;
    return withdraw(&waiter) ? ERROR_TIMEOUT : 0;
}

/* The first waiter owns the lock before it runs, so that nobody of lower priority slips in. */
static void hand_over(struct pi_lock *lock, uint32_t flags)
{
    struct pi_waiter *first = first_waiter(lock);
    struct thread *heir = first->thread;

    INJECT(INJECT_SILENT_DEATH, flags = 0);
    store_release(*lock->word, heir->id | FUTEX_WAITERS | flags);
    if (remove_waiter(first)) {
        list_remove(&lock->owner->pi.held, &lock->held);
        lock->owner = heir;
        list_append(&heir->pi.held, &lock->held);
        propagate(heir);
    }
    thread_wake(heir);
}

long futex_unlock_pi(uintptr_t address)
{
    struct thread *self = thread_current();
    uint32_t *word = (uint32_t *)address;
    long error = user_check_word(address);

    if (error || compare_and_swap(*word, self->id, 0))
        return error;
    if ((load_acquire(*word) & FUTEX_OWNER) != self->id && !injected(INJECT_ANY_UNLOCK))
        return ERROR_NOT_OWNER;
    spin_lock_raw(&chains);

    struct pi_lock *lock = find_held(self, direct_word(address));

    if (lock)
        hand_over(lock, 0);
    else
        store_release(*word, 0);
    propagate(self);
    spin_unlock_raw(&chains);
    return 0;
}

void futex_abandon_locks(void)
{
    struct thread *self = thread_current();

    spin_lock_raw(&chains);
    self->pi.may_own = false;
    list_for_each (node, &self->pi.held)
        hand_over(container_of(node, struct pi_lock, held), FUTEX_OWNER_DIED);
    spin_unlock_raw(&chains);
}
