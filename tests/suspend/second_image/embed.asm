; tests/suspend/second_image, as it was linked.

section .rodata
global second_image, second_image_end
second_image:
        incbin  "second_image.bin"
second_image_end:
