/* What ACPICA needs from an operating system: memory, time, locks and a place for messages. */
#include "drivers/acpi/events.h"
#include "drivers/acpi/tables.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/mm/heap.h"
#include "kernel/time/clock.h"

#define LONGEST_WAIT_MS 10000
#define GLOBAL_LOCK_PENDING 1U
#define GLOBAL_LOCK_OWNED 2U

acpi_status acpi_os_initialize(void)
{
    return AE_OK;
}

acpi_status acpi_os_terminate(void)
{
    return AE_OK;
}

acpi_status acpi_os_predefined_override(const struct acpi_predefined_names *name, char **value)
{
    (void)name;
    *value = NULL;
    return AE_OK;
}

acpi_status acpi_os_table_override(struct acpi_table_header *table, struct acpi_table_header **with)
{
    (void)table;
    *with = NULL;
    return AE_OK;
}

acpi_status acpi_os_physical_table_override(struct acpi_table_header *table,
                                            acpi_physical_address *with, u32 *length)
{
    (void)table;
    *with = 0;
    *length = 0;
    return AE_OK;
}

void *acpi_os_allocate(acpi_size size)
{
    return heap_alloc(size);
}

void acpi_os_free(void *memory)
{
    heap_free(memory);
}

/* ACPICA times AML's loops with this. clock_now_ns() stands still in the last steps of a sleep. */
u64 acpi_os_get_timer(void)
{
    static uint64_t ticks, last_tsc;
    uint64_t tsc = read_tsc();

    if (tsc > last_tsc) /* else it has restarted */
        ticks += tsc - last_tsc;
    last_tsc = tsc;
    return clock_ticks_to_ns(ticks) / 100;
}

void acpi_os_stall(u32 microseconds)
{
    clock_delay(microseconds * MICROSECOND);
}

void acpi_os_sleep(u64 milliseconds)
{
    clock_delay(milliseconds * MILLISECOND);
}

/* One thread at a time uses ACPICA, and no interrupt handler does: spin locks have no work. */
acpi_thread_id acpi_os_get_thread_id(void)
{
    return 1;
}

acpi_status acpi_os_create_lock(acpi_spinlock *lock)
{
    *lock = lock;
    return AE_OK;
}

void acpi_os_delete_lock(acpi_spinlock lock)
{
    (void)lock;
}

acpi_cpu_flags acpi_os_acquire_lock(acpi_spinlock lock)
{
    (void)lock;
    return 0;
}

void acpi_os_release_lock(acpi_spinlock lock, acpi_cpu_flags flags)
{
    (void)lock;
    (void)flags;
}

acpi_status acpi_os_create_semaphore(u32 most, u32 initial, acpi_semaphore *semaphore)
{
    u32 *units = heap_alloc(sizeof(*units));

    (void)most;
    if (!units)
        return AE_NO_MEMORY;
    *units = initial;
    *semaphore = units;
    return AE_OK;
}

acpi_status acpi_os_delete_semaphore(acpi_semaphore semaphore)
{
    heap_free(semaphore);
    return AE_OK;
}

/* No other thread runs AML, so only an SCI can end the wait: firmware frees the global lock. */
acpi_status acpi_os_wait_semaphore(acpi_semaphore semaphore, u32 wanted, u16 timeout_ms)
{
    u32 *units = semaphore;
    uint64_t timeout = MIN(timeout_ms, LONGEST_WAIT_MS) * MILLISECOND;

    if (*units < wanted && !poll_until((acpi_poll_sci(), *units >= wanted), timeout)) {
        if (timeout_ms > LONGEST_WAIT_MS)
            FINDING(FINDING_ACPI, "wait", "ACPI: gave up on a lock or event after %d ms",
                    LONGEST_WAIT_MS);
        return AE_TIME;
    }
    *units -= wanted;
    return AE_OK;
}

acpi_status acpi_os_signal_semaphore(acpi_semaphore semaphore, u32 units)
{
    *(u32 *)semaphore += units;
    return AE_OK;
}

static uint32_t *global_lock_of(struct acpi_table_facs *facs)
{
    return (uint32_t *)((char *)facs + offsetof(struct acpi_table_facs, global_lock));
}

/* ACPI 6.5, section 5.2.10.1: take the lock if it is free, else mark that we wait for it. */
bool acpi_try_global_lock(struct acpi_table_facs *facs)
{
    uint32_t *lock = global_lock_of(facs), seen = *lock, wanted;

    do {
        wanted = seen & GLOBAL_LOCK_OWNED ? seen | GLOBAL_LOCK_PENDING
                                          : (seen & ~GLOBAL_LOCK_PENDING) | GLOBAL_LOCK_OWNED;
    } while (!__atomic_compare_exchange_n(lock, &seen, wanted, false, __ATOMIC_SEQ_CST,
                                          __ATOMIC_SEQ_CST));
    return !(seen & GLOBAL_LOCK_OWNED);
}

bool acpi_drop_global_lock(struct acpi_table_facs *facs)
{
    return __atomic_fetch_and(global_lock_of(facs), ~(GLOBAL_LOCK_OWNED | GLOBAL_LOCK_PENDING),
                              __ATOMIC_SEQ_CST) &
           GLOBAL_LOCK_PENDING;
}

acpi_status acpi_os_signal(u32 function, void *info)
{
    const struct acpi_signal_fatal_info *fatal = info;

    if (function == ACPI_SIGNAL_FATAL)
        FINDING(FINDING_ACPI, "fatal", "AML ran Fatal(%#x, %#x, %#x)", fatal->type, fatal->code,
                fatal->argument);
    return AE_OK;
}

/* ACPICA prints a line in pieces. */
void acpi_os_vprintf(const char *format, va_list args)
{
    static char buffer[LOG_LINE_MAX];
    static struct text line = {.data = buffer, .capacity = sizeof(buffer)};
    struct text piece = TEXT(LOG_LINE_MAX);

    text_vadd(&piece, format, args);
    for (const char *c = piece.data; *c; c++) {
        if (*c != '\n') {
            text_add(&line, "%c", *c);
        } else if (line.length) {
            log_note("acpica: %s", line.data);
            line = text_in(buffer, sizeof(buffer));
        }
    }
}

void acpi_os_printf(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    acpi_os_vprintf(format, args);
    va_end(args);
}
