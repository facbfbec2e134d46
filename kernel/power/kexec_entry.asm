; Into another image and back. See kexec.c.

bits 64
section .text

; void call_on_tables(uint64_t argument, phys_t entry, phys_t stack_top, phys_t page_tables)
; Neither stack is mapped by the other's tables.
global call_on_tables:function
call_on_tables:
        push    rbp
        push    rbx
        push    r12
        mov     rbx, rsp
        mov     r12, cr3
        mov     cr3, rcx
        mov     rsp, rdx
        xor     ebp, ebp                        ; ends a backtrace
        call    rsi
        mov     cr3, r12
        mov     rsp, rbx
        pop     r12
        pop     rbx
        pop     rbp
        ret
