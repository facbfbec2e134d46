; The kernel, inside the loader.

section .rodata align=16
global kernel_image:data hidden
global kernel_image_end:data hidden
kernel_image:
        incbin  "kernel.bin"
kernel_image_end:
