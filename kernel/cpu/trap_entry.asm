; One stub for each of the 256 vectors. Each builds a struct trap_frame and calls trap_dispatch().

%define STUB_SIZE 16            ; as TRAP_STUB_SIZE in trap.c

bits 64
section .text
extern trap_dispatch

align STUB_SIZE
global trap_stubs:function
trap_stubs:
%assign vector 0
%rep 256
        align   STUB_SIZE
  %if !(vector = 8 || (vector >= 10 && vector <= 14) || vector = 17 || vector = 21)
        push    0               ; where the CPU pushes no error code
  %endif
        push    vector
        jmp     trap_common
  %assign vector vector + 1
%endrep

%macro PUSH_ALL 1-*
  %rep %0
        push    %1
    %rotate 1
  %endrep
%endmacro

%macro POP_ALL 1-*
  %rep %0
    %rotate -1
        pop     %1
  %endrep
%endmacro

%define SAVED rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15

trap_common:
        PUSH_ALL SAVED
        cld
        mov     rdi, rsp
        call    trap_dispatch
        POP_ALL SAVED
        add     rsp, 16         ; vector and error code
        iretq
