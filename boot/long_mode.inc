; The steps into long mode that boot and wake share. They write whole values to the control
; registers, since firmware leaves bits of its own there.

CR0_UNPAGED     equ 0x33        ; PE, MP, ET and NE, with the caches on
CR0_PG          equ 1 << 31
CR4_PAE         equ 1 << 5
MSR_EFER        equ 0xc0000080
EFER_LME        equ 1 << 8

BOOT_CODE64     equ 0x08
BOOT_DATA       equ 0x10
BOOT_CODE32     equ 0x18
BOOT_GDT_SIZE   equ 0x20

; Flat segments, marked as accessed so that the CPU does not write to the table.
%macro BOOT_GDT 0
        dq      0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x00cf9b000000ffff
%endmacro

%macro LOAD_DATA_SEGMENTS 0
        mov     eax, BOOT_DATA
        mov     ds, eax
        mov     es, eax
        mov     ss, eax
%endmacro

; From unpaged 32-bit code, with the top page table in EAX. Changes EAX, ECX and EDX.
%macro ENABLE_LONG_MODE 0
        mov     cr3, eax
        mov     eax, CR4_PAE
        mov     cr4, eax
        mov     ecx, MSR_EFER
        mov     eax, EFER_LME
        xor     edx, edx
        wrmsr
        mov     eax, CR0_UNPAGED | CR0_PG
        mov     cr0, eax
%endmacro
