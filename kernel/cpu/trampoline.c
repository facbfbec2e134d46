#include "kernel/cpu/trampoline.h"

#include "kernel/lib/string.h"
#include "kernel/mm/page.h"
#include "kernel/options/options.h"

/* The start of boot/trampoline.asm. Its addresses count from the start of the page. */
struct trampoline_header {
    uint8_t jump[6];
    uint16_t gdt_limit;
    uint32_t gdt_address;
    struct {
        uint32_t address;
        uint32_t selector;
    } protected_mode, long_mode;
    uint32_t page_tables;
    uint64_t entry;
} PACKED;

extern const char trampoline_code[], trampoline_code_end[];

static phys_t first_page(enum memory_type type, phys_t low, phys_t high)
{
    for_each_memory_range (range, physical_memory())
        if (range->type == type && MAX(range->start, low) < MIN(range->end, high))
            return MAX(range->start, low);
    return 0;
}

/* Firmware is known to damage the first 64 KiB, and borrows the top of low memory last. */
static phys_t best_page(enum memory_type type)
{
    return first_page(type, TRAMPOLINE_PARKING_PAGE + PAGE_SIZE, LOW_MEMORY_END)
               ?: first_page(type, PAGE_SIZE, 64 * KIB);
}

/* Some firmware gives all of the first MiB to its boot services, which have ended by now. */
phys_t trampoline_address(void)
{
    return best_page(MEMORY_FREE)
               ?: (feature_on(FEATURE_LOW_PAGES) ? best_page(MEMORY_BOOT_SERVICES) : 0);
}

static void install_parking_loop(void)
{
    static const uint8_t loop[] = {0xfa, 0xf4, 0xeb, 0xfd}; /* cli; 1: hlt; jmp 1b */
    enum memory_type type = memory_map_type_at(physical_memory(), TRAMPOLINE_PARKING_PAGE);

    if (type == MEMORY_FREE || type == memory_map_type_at(physical_memory(), trampoline_address()))
        memcpy(phys_to_virt(TRAMPOLINE_PARKING_PAGE), loop, sizeof(loop));
}

/* The page never holds an unfinished header, since a CPU that is late may be running it. */
void trampoline_install(void (*entry)(void))
{
    phys_t page = trampoline_address();
    struct trampoline_header header, *installed = phys_to_virt(page);

    install_parking_loop();
    memcpy(&header, trampoline_code, sizeof(header));
    header.gdt_address += page;
    header.protected_mode.address += page;
    header.long_mode.address += page;
    header.page_tables = virt_to_phys(boot_page_tables);
    header.entry = (uintptr_t)entry;
    *installed = header;
    memcpy(installed + 1, trampoline_code + sizeof(header),
           trampoline_code_end - trampoline_code - sizeof(header));
}
