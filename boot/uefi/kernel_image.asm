; The files inside the loader: the kernel, and the boot menu.

section .rodata align=16
global kernel_file:data hidden
global kernel_file_end:data hidden
kernel_file:
        incbin  "stripped.elf"
kernel_file_end:

global menu_entries:data hidden
menu_entries:
        incbin  "boot/menu.txt"
        db      0

; Which versions shim may revoke. The section holds this text and nothing more.
section .sbat progbits alloc noexec nowrite align=4096
        incbin  "sbat.csv"
