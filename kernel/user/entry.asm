; The ways between ring 3 and the kernel, other than traps.
;
; There is no SWAPGS: all code in ring 3 is our own, and leaves GS alone. So GS names the CPU in
; both rings, and an NMI is safe at any instruction here.

%include "kernel/cpu/layout.inc"

USER_RFLAGS     equ 0x202       ; interrupts on

bits 64
section .text
extern syscall_dispatch

; Interrupts are off until the SYSRET. The arguments are as system_call() in calls.h left them.
global syscall_entry:function
syscall_entry:
        mov     rax, rsp
        mov     rsp, [gs:CPU_KERNEL_RSP]
        push    rax
        push    r11
        push    rcx             ; with RBP, a frame that a backtrace can follow into ring 3
        push    rbp
        mov     rbp, rsp
        mov     rcx, r10
        call    syscall_dispatch
        pop     rbp
        pop     rcx
        pop     r11
        pop     rsp
        o64 sysret

; void enter_ring3(a, b, void (*function)(a, b), uintptr_t stack_top)
global enter_ring3:function
enter_ring3:
        cli
        lea     rsp, [rcx - 8]  ; as after a call
        mov     rcx, rdx
        mov     r11d, USER_RFLAGS
        xor     ebp, ebp        ; ends the backtrace
        o64 sysret
