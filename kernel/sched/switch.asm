; The switch from one thread's stack to another's. The kernel uses no floating-point or vector
; register, in either ring, so there are none to save.

THREAD_SAVED_RSP equ 0          ; in struct thread

bits 64
section .text
extern thread_begin

; struct thread *switch_stacks(struct thread *from, struct thread *to)
global switch_stacks:function
switch_stacks:
        push    rbp             ; struct switch_frame, in thread.c
        push    rbx
        push    r12
        push    r13
        push    r14
        push    r15
        mov     [rdi + THREAD_SAVED_RSP], rsp
        mov     rsp, [rsi + THREAD_SAVED_RSP]
        pop     r15
        pop     r14
        pop     r13
        pop     r12
        pop     rbx
        pop     rbp
        mov     rax, rdi
        ret

; Where the first switch to a thread returns.
global thread_entry:function
thread_entry:
        mov     rdi, rax
        call    thread_begin

; void call_on_stack(uintptr_t top, void (*function)(void))
global call_on_stack:function
call_on_stack:
        mov     rsp, rdi
        xor     ebp, ebp        ; ends the backtrace
        call    rsi
