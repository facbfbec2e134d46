; Code to trace. See walk.h; judge_path.c knows each branch of `walk`.

%include "kernel/cpu/fixup.inc"

%define IA32_RTIT_CTL 0x570
%define IA32_LSTAR 0xc0000082
%define WAYPOINTS 16
%define SPACING_SHIFT 6         ; as WAYPOINT_SPACING in walk.h

%macro EXPORT 1
global %1:function
%1:
%endmacro

%macro LOAD_MSR_OPERANDS 2
        mov     ecx, %1
        mov     rax, %2
        mov     rdx, rax
        shr     rdx, 32
%endmacro

bits 64
section .text

EXPORT call_traced
        push    rbx
        mov     rbx, r8
        mov     r8, rdx
        mov     r9, rcx
        LOAD_MSR_OPERANDS IA32_RTIT_CTL, rbx
        MAY_FAULT traced_done
        wrmsr
EXPORT traced_first
        mov     rdx, r8
        call    r9
        btr     rbx, 0
        LOAD_MSR_OPERANDS IA32_RTIT_CTL, rbx
EXPORT traced_disable
        MAY_FAULT traced_done
        wrmsr
        xor     eax, eax
traced_done:
        mfence                  ; the flushed packets are visible from here on
        pop     rbx
        ret

; Changes only RAX, RDI and RSI.
EXPORT walk
        movzx   eax, byte [rdi]
        test    al, 1
        jnz     .odd
        nop
.odd:   shl     eax, SPACING_SHIFT
        add     rax, waypoints
        call    rax
EXPORT walk_return
        inc     rdi
        dec     rsi
        jnz     walk
        ret

; The fences slow the walk down, so that a real CPU's trace rarely overflows.
align 1 << SPACING_SHIFT
EXPORT waypoints
%rep WAYPOINTS
        times 16 lfence
        ret
        align   1 << SPACING_SHIFT, int3
%endrep

; walk_in_ring_1(steps, count, code selector, stack selector). SYSCALL must be set up but for LSTAR.
EXPORT walk_in_ring_1
        mov     rax, rsp
        push    rcx
        push    rax
        pushfq
        push    rdx
        push    .outer
        LOAD_MSR_OPERANDS IA32_LSTAR, .inner
        wrmsr
        iretq
.outer: call    walk
        syscall
.inner: mov     eax, ss         ; IRETQ cleared DS and ES, which were too privileged
        mov     ds, eax
        mov     es, eax
        ret

EXPORT raise_fault
        MAY_FAULT raise_fault_return
        ud2
EXPORT raise_fault_return
        ret

EXPORT direct_jump
        jmp     direct_jump_target
        times 64 int3
EXPORT direct_jump_target
        ret

; As bytes: NASM 2.16 leaves out PTWRITE's F3 prefix.
EXPORT write_to_trace
        MAY_FAULT write_to_trace_done
        db      0xf3, 0x48, 0x0f, 0xae, 0xe2    ; ptwrite rdx
EXPORT write_to_trace_32
        MAY_FAULT write_to_trace_done
        db      0xf3, 0x0f, 0xae, 0xe2          ; ptwrite edx
write_to_trace_done:
        ret
