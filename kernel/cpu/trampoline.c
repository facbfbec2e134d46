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

/* 1: hlt; jmp 1b. A CPU starts with its interrupts off. */
#define HALT_LOOP 0xf4, 0xeb, 0xfd

static uint8_t parking_code[5] = {HALT_LOOP};

/*
 * SeaBIOS lays a far jump into its own segment over the parking code, and takes it away while a
 * late CPU may be fetching it. If ours is such a jump too, any mix of the two is one or the other.
 */
void trampoline_park_in_bios(const uint8_t bios[BIOS_SEGMENT_SIZE])
{
    enum { SEGMENT = BIOS_SEGMENT_START >> 4, FAR_JUMP = 0xea };
    static const uint8_t loop[] = {HALT_LOOP};

    for (size_t offset = BIOS_SEGMENT_SIZE - sizeof(loop); offset; offset--)
        if (memcmp(bios + offset, loop, sizeof(loop)) == 0) {
            memcpy(parking_code, (uint8_t[]){FAR_JUMP, offset & 0xff, offset >> 8, 0, SEGMENT >> 8},
                   sizeof(parking_code));
            return;
        }
}

static void install_parking_code(void)
{
    enum memory_type type = memory_map_type_at(physical_memory(), TRAMPOLINE_PARKING_PAGE);

    if (type == MEMORY_FREE || type == memory_map_type_at(physical_memory(), trampoline_address()))
        memcpy(phys_to_virt(TRAMPOLINE_PARKING_PAGE), parking_code, sizeof(parking_code));
}

/* The page never holds an unfinished header, since a CPU that is late may be running it. */
void trampoline_install(void (*entry)(void))
{
    phys_t page = trampoline_address();
    struct trampoline_header header, *installed = phys_to_virt(page);

    install_parking_code();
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
