; Copies a hibernation image over the running kernel, and wakes the one in it. restore.c runs a copy
; of this at its physical address, which all three sets of page tables map. It needs no stack.

bits 64
extern cpu_wake_entry

section .rodata

; RDI: the runs, each a start and a size. RSI: their contents. RDX: how many, at least one.
; RCX: page tables for the copying. R8: the boot page tables of the kernel in the image.
global restore_code, restore_code_end
restore_code:
        mov     cr3, rcx
        mov     rbx, rdi
.run:   mov     rdi, [rbx]
        mov     rcx, [rbx + 8]
        shr     rcx, 3
        rep movsq
        add     rbx, 16
        dec     rdx
        jnz     .run
        mov     cr3, r8
        mov     rax, cpu_wake_entry
        jmp     rax
restore_code_end:
