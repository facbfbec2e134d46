; The files inside the loader: the kernel, and the boot menu.

section .rodata align=16
global kernel_image:data hidden
global kernel_image_end:data hidden
kernel_image:
        incbin  "kernel.bin"
kernel_image_end:

global menu_entries:data hidden
menu_entries:
        incbin  "boot/menu.txt"
        db      0

; Which versions shim may revoke. The section holds this text and nothing more.
section .sbat progbits alloc noexec nowrite align=4096
        incbin  "sbat.csv"
