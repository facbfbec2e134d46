; Accesses that return a fault as a value. See fault.h and msr.h.

%include "kernel/cpu/fixup.inc"

bits 64
section .text

global msr_try_read:function
msr_try_read:
        mov     ecx, edi
        MAY_FAULT .done
        rdmsr
        mov     [rsi], eax
        mov     [rsi + 4], edx
        xor     eax, eax
.done:  ret

global msr_try_write:function
msr_try_write:
        mov     ecx, edi
        mov     eax, esi
        mov     rdx, rsi
        shr     rdx, 32
        MAY_FAULT .done
        wrmsr
        xor     eax, eax
.done:  ret

global try_peek:function
try_peek:
        MAY_FAULT .done
        mov     rax, [rdi]
        mov     [rsi], rax
        xor     eax, eax
.done:  ret
