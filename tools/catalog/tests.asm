section .data
global test_catalog
test_catalog:
        incbin  "catalog.txt"
        db      0

section .note.GNU-stack noalloc noexec nowrite progbits
