// Built with: kernel/cpu/trampoline.c kernel/mm/memory_map.c $(OPTION_SOURCES)
/* Where the waking vector goes, on memory maps that no firmware in QEMU gives. */
#include "kernel/cpu/trampoline.h"
#include "kernel/mm/page.h"
#include "kernel/options/options.h"
#include "tests/host/unit/unit.h"

const char trampoline_code[1], trampoline_code_end[1];
char boot_page_tables[1], image_start[1];
phys_t image_load_address;

static struct memory_map map;

const struct memory_map *physical_memory(void)
{
    return &map;
}

/* The first two ranges part at `border`. RAM above 1 MiB is free. */
static phys_t address_with(enum memory_type low, phys_t border, enum memory_type high)
{
    map = (struct memory_map){
        3, .ranges = {{0, border, low}, {border, 0xa0000, high}, {MIB, GIB, MEMORY_FREE}}};
    return trampoline_address();
}

UNIT_TEST(a_page_of_the_boot_services_is_the_last_resort)
{
    assert_int_equal(address_with(MEMORY_BOOT_SERVICES, 0x30000, MEMORY_FREE), 0x30000);
    assert_int_equal(address_with(MEMORY_FREE, 0x8000, MEMORY_BOOT_SERVICES), 0x1000);
    assert_int_equal(address_with(MEMORY_FREE, 0x1000, MEMORY_BOOT_SERVICES), 0x11000);
    assert_int_equal(address_with(MEMORY_RESERVED, 0x8000, MEMORY_ACPI), 0);
    options.disable = BIT(FEATURE_LOW_PAGES);
    assert_int_equal(address_with(MEMORY_FREE, 0x1000, MEMORY_BOOT_SERVICES), 0);
}
