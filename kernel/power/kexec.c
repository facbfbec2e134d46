#include "kernel/power/kexec.h"

#include "kernel/cpu/saved_state.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"

#define STACK_SIZE (16 * KIB)

/* In kexec_entry.asm. */
void call_on_tables(uint64_t argument, phys_t entry, phys_t stack_top, phys_t page_tables);

bool kexec_load(struct kexec_image *image, const void *bytes, size_t size)
{
    image->size = align_up(size, PAGE_SIZE) + STACK_SIZE;
    image->start = page_alloc_within(image->size, PAGE_SIZE, 0, 4 * GIB);
    if (image->start)
        memcpy(phys_to_virt(image->start), bytes, size);
    return image->start;
}

void kexec_unload(const struct kexec_image *image)
{
    page_free(image->start, image->size);
}

void kexec_call(const struct kexec_image *image, uint64_t argument)
{
    call_on_tables(argument, image->start, image->start + image->size,
                   virt_to_phys(boot_page_tables));
}

void kexec_jump(const struct kexec_image *image, uint64_t argument)
{
    kexec_call(image, argument);
    cpu_wake_entry();
    __builtin_unreachable();
}
