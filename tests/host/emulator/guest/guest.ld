/* One flat image at 1 MiB. Ring 3's code and one function lie apart, for the filter tests. */
ENTRY(multiboot_entry)
SECTIONS
{
    . = 0x100000;
    image_start = .;
    .text : { *(.multiboot) *(.text .text.*) }
    .user ALIGN(4096) : { user_start = .; *(.user) user_end = .; }
    .island ALIGN(4096) : { island_start = .; *(.island) island_end = .; }
    .data ALIGN(4096) : { *(.rodata .rodata.*) *(.data .data.*) }
    image_end = .;
    .bss ALIGN(4096) : { *(.bss .bss.*) *(COMMON) }
    bss_end = .;
    /DISCARD/ : { *(.eh_frame) *(.note*) *(.comment) }
}
