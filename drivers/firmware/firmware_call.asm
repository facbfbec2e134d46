; Calls the function in RSI, with its argument in RDI, on the stack whose top is in RDX.

bits 64
section .text

global firmware_call:function
firmware_call:
        push    rbp
        mov     rbp, rsp
        mov     rsp, rdx
        call    rsi
        leave
        ret
