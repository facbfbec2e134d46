; From real mode to long mode, after a wake from S3. Assembled flat; trampoline.c copies it to a
; page below 1 MiB and fills in the header. It trusts only CS, needs no stack and writes no memory.

%include "boot/long_mode.inc"

POST_PORT       equ 0x80

; The code, if the byte at the given place is set. The codes are listed in docs/lab/machines.md.
%macro POST 2
        cmp     byte %2, 0
        je      %%quiet
        mov     al, %1
        out     POST_PORT, al
%%quiet:
%endmacro

bits 16
start:  jmp     short real_mode
post_codes:                     ; set by drivers/firmware/post.c, for a wake only
        db      0
        times   3 db 0

gdt_pointer:                    ; struct trampoline_header
        dw      BOOT_GDT_SIZE - 1
        dd      gdt
to_protected_mode:
        dd      protected_mode, BOOT_CODE32
to_long_mode:
        dd      long_mode, BOOT_CODE64
page_tables:
        dd      0
entry:  dq      0

real_mode:
        POST    0x30, [cs:post_codes]
        cli
        cld
        xor     ebx, ebx
        mov     bx, cs
        shl     ebx, 4          ; EBX = this page, from here on
        o32 lgdt [cs:gdt_pointer]
        mov     eax, CR0_UNPAGED
        mov     cr0, eax
        jmp     dword far [cs:to_protected_mode]

bits 32
protected_mode:
        LOAD_DATA_SEGMENTS
        POST    0x31, [ebx + post_codes]
        mov     eax, [ebx + page_tables]
        ENABLE_LONG_MODE
        jmp     far [ebx + to_long_mode]

bits 64
long_mode:
        POST    0x32, [rel post_codes]
        jmp     [rel entry]

        align   8
gdt:    BOOT_GDT
