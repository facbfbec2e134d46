; The two ends of a sleep: the call that may never return, and the way back to its caller.

%include "kernel/cpu/layout.inc"

bits 64
default rel
extern cpu_restore_state, cpu_park

section .text

; bool call_until_wake(void (*enter)(void *context), void *context)
global call_until_wake:function
call_until_wake:
        push    rbp
        mov     rbp, rsp
        push    rbx
        push    r12
        push    r13
        push    r14
        push    r15
        pushfq
        mov     [sleeper_rsp], rsp
        mov     rax, rdi
        mov     rdi, rsi
        call    rax
        xor     eax, eax
return_to_sleeper:
        popfq
        pop     r15
        pop     r14
        pop     r13
        pop     r12
        pop     rbx
        pop     rbp
        ret

; Only the trampoline jumps here, so a true result proves that firmware used the waking vector.
; Another CPU can come too, on a start-up interrupt that it took too late.
global cpu_wake_entry:function
cpu_wake_entry:
        mov     ecx, MSR_APIC_BASE
        rdmsr
        test    eax, APIC_BASE_BSP
        jz      cpu_park
        lea     rsp, [wake_stack.top]
        xor     ebp, ebp
        call    cpu_restore_state
        mov     rsp, [sleeper_rsp]
        mov     eax, 1
        jmp     return_to_sleeper

section .bss align=16
wake_stack:
        resb    16 * 1024
.top:
sleeper_rsp:
        resq    1
