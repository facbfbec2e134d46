/* One segment, so that a boot loader moves the image as a whole. Its load address is nominal. */
ENTRY(multiboot2_entry)

PHDRS { image PT_LOAD; }

SECTIONS
{
    . = 0xffffffff80000000;
    image_start = .;

    .text : AT(0x200000) {
        KEEP(*(.header))
        *(.text .text.*)
        . = ALIGN(4096);
        text_end = .;
    } :image

    /* The symbol table comes after all code, so adding it in the second link moves none. */
    .rodata : {
        *(.rodata .rodata.*)
        . = ALIGN(8);
        fixups_start = .;
        KEEP(*(.fixups))
        fixups_end = .;
        tests_start = .;
        KEEP(*(SORT(.tests.*)))
        tests_end = .;
        observers_start = .;
        KEEP(*(.observers))
        observers_end = .;
        symbols_start = .;
        KEEP(*(.symbols))
        symbols_end = .;
        . = ALIGN(4096);
        rodata_end = .;
    }

    .data : { *(.data .data.*) }

    .bss : {
        . = ALIGN(64);
        per_cpu_start = .;
        *(.bss.per_cpu)
        per_cpu_end = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(4096);
        image_end = .;
    }

    /* Test names and descriptions, for the host. Not loaded. */
    .catalog 0 (INFO) : { KEEP(*(SORT(.catalog.*))) }

    /DISCARD/ : { *(.eh_frame .note.* .comment) }
}

ASSERT(image_end - image_start <= 8M, "the image outgrew the boot page tables in boot/entry.asm")
