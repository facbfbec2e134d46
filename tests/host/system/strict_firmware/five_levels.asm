; Turns on 5-level paging and NX, with the top table in RDI. Paging must be off for that.
; From here on there is no IDT, so any fault resets the machine.

OVMF_CODE32     equ 0x10
OVMF_CODE64     equ 0x38
CR0_PG_BIT      equ 31
CR4_LA57_BIT    equ 12
MSR_EFER        equ 0xc0000080
EFER_NXE_BIT    equ 11

section .text
bits 64
global enter_five_levels:function hidden
enter_five_levels:
        cli
        push    0
        push    0
        lidt    [rsp]
        add     rsp, 16
        push    rbx
        push    rbp
        lea     rsi, [rel .long_mode]
        lea     rax, [rel .compatibility_mode]
        push    OVMF_CODE32
        push    rax
        retfq
bits 32
.compatibility_mode:
        mov     ebx, cr0
        btr     ebx, CR0_PG_BIT
        mov     cr0, ebx
        mov     eax, cr4
        bts     eax, CR4_LA57_BIT
        mov     cr4, eax
        mov     ecx, MSR_EFER
        rdmsr
        bts     eax, EFER_NXE_BIT
        wrmsr
        mov     cr3, edi
        bts     ebx, CR0_PG_BIT
        mov     cr0, ebx
        push    OVMF_CODE64
        push    esi
        retf
bits 64
.long_mode:
        pop     rbp
        pop     rbx
        ret
