/* Wait, wake and requeue. A waiter lies on its thread's stack, listed in the bucket of its key. */
#include "kernel/sched/futex.h"

#include "kernel/mm/space.h"
#include "kernel/sched/ranked.h"
#include "kernel/user/access.h"

enum { BUCKET_BITS = 10 };

/* Private: the space, and the address in it. Shared: no space, and the physical address. */
struct key {
    const struct space *space;
    uint64_t address;
};

struct bucket {
    _Alignas(CACHE_LINE_SIZE) struct spinlock lock;
    struct list waiters;
};

/* Under the lock of `bucket`, which a requeue changes with both locks held. */
struct futex_waiter {
    struct ranked rank;
    struct key key;
    struct bucket *bucket;
    struct thread *thread;
    bool woken;
};

static struct bucket buckets[1 << BUCKET_BITS];

/* For a word that user_check_word() has accepted. */
static inline struct key key_of(uintptr_t address, enum futex_scope scope)
{
    const struct space *space = thread_current()->space;

    INJECT(INJECT_PRIVATE_KEYS, scope = FUTEX_PRIVATE);
    if (scope == FUTEX_SHARED)
        return (struct key){NULL, space_translate(space, address)};
    return (struct key){space, address};
}

/* Multiplying by 2^64 over the golden ratio spreads evenly spaced words over the top bits. */
static inline struct bucket *bucket_of(struct key key)
{
    uint64_t mixed = key.address / sizeof(uint32_t) + (uintptr_t)key.space;

    return &buckets[mixed * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

static inline bool waits_for(const struct futex_waiter *waiter, struct key key)
{
    INJECT(INJECT_ANY_KEY, return true);
    return waiter->key.address == key.address && waiter->key.space == key.space;
}

static inline uint32_t read_word(uintptr_t address)
{
    return load_acquire(*(const uint32_t *)address);
}

/* After a timeout or a cancellation. Gives false if a wake-up came first after all. */
static bool withdraw(struct futex_waiter *waiter)
{
    struct bucket *bucket;

    for (;; spin_unlock_raw(&bucket->lock)) {
        bucket = load_acquire(waiter->bucket);
        spin_lock_raw(&bucket->lock);
        if (waiter->bucket == bucket)
            break;
    }
    if (!waiter->woken)
        list_remove(&bucket->waiters, &waiter->rank.node);
    spin_unlock_raw(&bucket->lock);
    return !waiter->woken;
}

static void sleep_unlocked(struct bucket *bucket)
{
    spin_unlock_raw(&bucket->lock);
    thread_sleep(TICK_NS);
    spin_lock_raw(&bucket->lock);
}

static __attribute__((noinline)) long block_and_unlock(struct bucket *bucket, struct key key,
                                                       uint64_t timeout_ns)
{
    struct thread *self = thread_current();
    struct futex_waiter waiter = {
        .rank.priority = self->priority,
        .key = key,
        .bucket = bucket,
        .thread = self,
    };

    INJECT(INJECT_LATE_QUEUE, sleep_unlocked(bucket));
    INJECT(INJECT_NO_ORDER, waiter.rank.priority = 0);
    INJECT(INJECT_EARLY_TIMEOUT, timeout_ns = 0);

    ranked_insert(&bucket->waiters, &waiter.rank);
    thread_prepare_to_block();
    spin_unlock_raw(&bucket->lock);

    /* A waker has taken the waiter off the list. After a timeout or a cancellation it is still on.
     */
    if (thread_block(time_after(timeout_ns)) && !load_acquire(self->cancelled))
        return 0;
    return withdraw(&waiter) ? ERROR_TIMEOUT : 0;
}

/*
 * A waker changes the word and then takes the bucket's lock. The waiter holds that lock from its
 * look at the word until it is listed, so either it sees the change or the waker sees it.
 */
long futex_wait(uintptr_t address, enum futex_scope scope, uint32_t expected, uint64_t timeout_ns)
{
    long error = user_check_word(address);

    if (error)
        return error;

    struct key key = key_of(address, scope);
    struct bucket *bucket = bucket_of(key);

    spin_lock_raw(&bucket->lock);
    if (read_word(address) == expected)
        return block_and_unlock(bucket, key, timeout_ns);
    spin_unlock_raw(&bucket->lock);
    return ERROR_CHANGED;
}

static inline uint32_t wake_locked(struct bucket *bucket, struct key key, uint32_t most)
{
    uint32_t woken = 0;

    list_for_each (node, &bucket->waiters) {
        struct futex_waiter *waiter = container_of(node, struct futex_waiter, rank.node);

        if (woken == most)
            break;
        if (!waits_for(waiter, key))
            continue;
        list_remove(&bucket->waiters, node);
        waiter->woken = true;
        thread_wake(waiter->thread); /* last: the waiter may be gone at once */
        woken++;
    }
    return woken;
}

long futex_wake(uintptr_t address, enum futex_scope scope, uint32_t most)
{
    long error = user_check_word(address);

    if (error)
        return error;

    struct key key = key_of(address, scope);
    struct bucket *bucket = bucket_of(key);

    spin_lock_raw(&bucket->lock);
    uint32_t woken = wake_locked(bucket, key, most);

    spin_unlock_raw(&bucket->lock);
    return woken;
}

/* Where the bucket is the same, a waiter keeps its place, and so is not met a second time. */
static inline uint32_t move_locked(struct bucket *from, struct key key, struct bucket *to,
                                   struct key new_key, uint32_t most)
{
    uint32_t moved = 0;

    list_for_each (node, &from->waiters) {
        struct futex_waiter *waiter = container_of(node, struct futex_waiter, rank.node);

        if (moved == most)
            break;
        if (!waits_for(waiter, key))
            continue;
        waiter->key = new_key;
        if (from != to) {
            list_remove(&from->waiters, node);
            ranked_insert(&to->waiters, &waiter->rank);
            store_release(waiter->bucket, to);
        }
        moved++;
    }
    return moved;
}

long futex_requeue(uintptr_t address, enum futex_scope scope, uint32_t expected, uintptr_t to,
                   uint32_t wake, uint32_t move)
{
    long result = user_check_word(address);

    if (result || (result = user_check_word(to)))
        return result;

    struct key key = key_of(address, scope), new_key = key_of(to, scope);
    struct bucket *source = bucket_of(key), *target = bucket_of(new_key);

    spin_lock_raw(&MIN(source, target)->lock);
    if (source != target)
        spin_lock_raw(&MAX(source, target)->lock);
    INJECT(INJECT_BLIND_REQUEUE, expected = read_word(address));
    if (read_word(address) == expected) {
        result = wake_locked(source, key, wake);
        result += move_locked(source, key, target, new_key, move);
    } else {
        result = ERROR_CHANGED;
    }
    if (source != target)
        spin_unlock_raw(&target->lock);
    spin_unlock_raw(&source->lock);
    return result;
}
