/* The first C code: it copies what the boot loader left, since that memory will be reused. */
#include "boot/multiboot2.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"

static struct boot_info boot;

NORETURN void boot_from_loader(phys_t loader_info)
{
    memcpy(&boot, phys_to_virt(loader_info), sizeof(boot));
    kernel_main(&boot);
}

NORETURN void boot_from_multiboot2(phys_t information)
{
    multiboot2_read(phys_to_virt(information), &boot);
    kernel_main(&boot);
}
