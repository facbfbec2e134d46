; Spleen 8x16 in PSF version 1, which the build takes from the system's fonts.

section .rodata
global screen_font
screen_font:
        incbin  "font.psf"
