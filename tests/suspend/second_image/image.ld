/* A flat image that runs wherever it is put. */
ENTRY(second_image_main)

SECTIONS
{
    .text 0 : { *(.entry) *(.text .text.* .rodata .rodata.*) }
    .unwanted : { *(.data .data.* .bss .bss.* .got .got.*) }
    /DISCARD/ : { *(.eh_frame .note.* .comment) }
}

ASSERT(SIZEOF(.unwanted) == 0, "nothing relocates the second image, so it can have no data")
