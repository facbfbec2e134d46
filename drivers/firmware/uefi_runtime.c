#include "drivers/firmware/uefi_runtime.h"

#include "drivers/firmware/verdict_variable.h"
#include "drivers/watchdog/hardware.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "kernel/mm/page.h"
#include "kernel/options/options.h"
#include "kernel/record/recorder.h"

enum { ENTRIES = 512, LOWER_HALF_ENTRIES = ENTRIES / 2 };
enum { ENTRY_WRITABLE_TABLE = 0x03, ENTRY_WRITABLE_LARGE_PAGE = 0x83 };
#define LARGE_PAGE_SIZE (2 * MIB)
#define STACK_SIZE (128 * KIB) /* what UEFI lets a service use */

/* Far more than tidying a variable store takes, since a reset in the middle could damage it. */
enum { CALL_DEADLINE_S = 60 };

/* In firmware_call.asm. */
uint64_t firmware_call(const void *argument, uint64_t (*function)(const void *), void *stack_top);

static const EFI_SYSTEM_TABLE *system;
static phys_t top_table, stack;

static phys_t new_table(void)
{
    phys_t table = page_alloc(PAGE_SIZE);

    if (table)
        memset(phys_to_virt(table), 0, PAGE_SIZE);
    return table;
}

/* The table below an entry of `table`, made if need be. 0 if `table` is, or memory runs out. */
static phys_t descend(phys_t table, size_t index)
{
    uint64_t *entry = (uint64_t *)phys_to_virt(table) + index % ENTRIES;
    phys_t below = table ? align_down(*entry, PAGE_SIZE) ?: new_table() : 0;

    if (below)
        *entry = below | ENTRY_WRITABLE_TABLE;
    return below;
}

/* As in firmware's own tables, all is executable, and the MTRRs keep devices uncached. */
static bool map_to_itself(phys_t start, phys_t end)
{
    for (size_t page = start / LARGE_PAGE_SIZE; page * LARGE_PAGE_SIZE < end; page++) {
        phys_t directory = descend(descend(top_table, page / ENTRIES / ENTRIES), page / ENTRIES);

        if (!directory)
            return false;
        ((uint64_t *)phys_to_virt(directory))[page % ENTRIES] =
            page * LARGE_PAGE_SIZE | ENTRY_WRITABLE_LARGE_PAGE;
    }
    return true;
}

static uint64_t write_variable(const void *verdict)
{
    return verdict_variable_write(system->RuntimeServices, verdict);
}

static void store(const struct short_verdict *verdict)
{
    uint64_t kernel_cr3 = read_cr3();
    const uint64_t *kernel_table = phys_to_virt(align_down(kernel_cr3, PAGE_SIZE));

    memcpy((uint64_t *)phys_to_virt(top_table) + LOWER_HALF_ENTRIES,
           kernel_table + LOWER_HALF_ENTRIES, PAGE_SIZE / 2);
    /* Only a reset ends a call that never returns. The loader then finds the whole log in RAM. */
    if (feature_on(FEATURE_CALL_DEADLINE))
        hardware_watchdog_set(CALL_DEADLINE_S);
    write_cr3(top_table);

    EFI_STATUS status = firmware_call(verdict, write_variable, phys_to_virt(stack + STACK_SIZE));

    irq_disable(); /* some firmware comes back with them on */
    write_cr3(kernel_cr3);
    hardware_watchdog_set(0);
    if (EFI_ERROR(status))
        log_note("firmware did not store the verdict (UEFI status %#lx)", status);
}

void uefi_runtime_init(phys_t system_table)
{
    system = (const EFI_SYSTEM_TABLE *)system_table;
    stack = page_alloc(STACK_SIZE);
    top_table = new_table();

    /* Real firmware also touches page 0, boot-services memory, and devices that it never lists. */
    bool ready = stack && map_to_itself(0, 4 * GIB);

    for_each_memory_range (range, physical_memory())
        if (range->type != MEMORY_FREE)
            ready = ready && map_to_itself(range->start, range->end);
    if (ready)
        recorder_set_store(store);
}
