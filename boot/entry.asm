; The kernel's two entry points. The image may lie anywhere below 4 GiB, at a page boundary. Both
; meet in unpaged 32-bit code, which leaves firmware's paging mode (5-level too) and builds ours.

%include "boot/long_mode.inc"

%define OFFSET(symbol) ((symbol) + 0x80000000)  ; from the start of the image, linked at -2 GiB
%define AT(symbol) ebp + OFFSET(symbol)         ; EBP holds the load address

PAGE            equ 4096
LARGE_PAGE      equ 512 * PAGE
TABLE           equ 0x03                        ; present and writable
LARGE           equ 0x83
IMAGE_TABLES    equ 4                           ; 8 MiB; linker.ld checks that the image fits
CR4_PCIDE_BIT   equ 17
LEAF_EXTENDED   equ 0x80000000
LONG_MODE_BIT   equ 29

COM1            equ 0x3f8
LINE_CONTROL    equ 3
LINE_STATUS     equ 5
READY_TO_SEND   equ 0x20
TEXT_SCREEN     equ 0xb8000
WHITE_ON_RED    equ 0x4f

MULTIBOOT2_MAGIC equ 0xe85250d6
OPTIONAL        equ 1

extern image_end, boot_from_multiboot2, boot_from_loader

section .header progbits alloc exec nowrite align=8

        dd      OFFSET(image_end)               ; struct image_header, in image.h
        dd      OFFSET(loader_entry)

multiboot2_header:
        dd      MULTIBOOT2_MAGIC, 0, .end - multiboot2_header
        dd      (1 << 32) - MULTIBOOT2_MAGIC - (.end - multiboot2_header)
        dw      5, OPTIONAL                     ; a framebuffer of any size, 32 bits deep
        dd      20, 0, 0, 32
        align   8, db 0
        dw      10, 0                           ; relocatable: 1 MiB to 4 GiB, as low as it fits
        dd      24, 0x100000, 0xffffffff, PAGE, 1
        dw      0, 0
        dd      8
.end:

section .text

; From GRUB: EBX points to the boot information. There is no stack, so the call that finds the
; load address borrows the reserved word at EBX + 4.
bits 32
global multiboot2_entry:function
multiboot2_entry:
        cli
        lea     esp, [ebx + 8]
        call    .here
.here:  pop     ebp
        sub     ebp, OFFSET(.here)
        mov     edi, ebx
        mov     eax, LEAF_EXTENDED
        cpuid
        cmp     eax, LEAF_EXTENDED
        jbe     refuse_cpu
        mov     eax, LEAF_EXTENDED + 1
        cpuid
        bt      edx, LONG_MODE_BIT
        jnc     refuse_cpu
        mov     ebx, edi
        mov     esi, OFFSET(boot_from_multiboot2)
        jmp     start_paging

%macro SET_COM1 2
        mov     dx, COM1 + %1
        mov     al, %2
        out     dx, al
%endmacro

; No C code can run, so this writes a whole log to COM1, and its reason to the text screen.
refuse_cpu:
        cld
        lea     esi, [AT(refusal.reason)]
        mov     edi, TEXT_SCREEN
        mov     ecx, refusal.reason_end - refusal.reason
        mov     ah, WHITE_ON_RED
.show:  lodsb
        stosw
        loop    .show
        SET_COM1 LINE_CONTROL, 0x80             ; a divisor of 1 gives 115200 baud
        SET_COM1 0, 1
        SET_COM1 1, 0
        SET_COM1 LINE_CONTROL, 0x03             ; 8N1
        lea     esi, [AT(refusal)]
.send:  mov     dx, COM1 + LINE_STATUS
        mov     ecx, 1 << 16                    ; a port that is never ready is not waited for
.wait:  in      al, dx
        test    al, READY_TO_SEND
        loopz   .wait
        mov     dx, COM1
        outsb
        cmp     byte [esi], 0
        jne     .send
.halt:  hlt
        jmp     .halt

; From our UEFI loader, identity-mapped: RDI points to a struct boot_info, RSI to the image.
bits 64
loader_entry:
        cli
        mov     ebx, edi
        mov     ebp, esi
        mov     esi, OFFSET(boot_from_loader)
        lea     rsp, [rel boot_stack.top]
        mov     rax, cr4
        btr     rax, CR4_PCIDE_BIT              ; paging cannot be turned off with it set
        mov     cr4, rax
        lea     rax, [rel gdt]
        mov     [rel gdt_pointer + 2], rax
        lgdt    [rel gdt_pointer]
        lea     rax, [rel .compatibility_mode]
        push    BOOT_CODE32
        push    rax
        retfq
bits 32
.compatibility_mode:
        LOAD_DATA_SEGMENTS
        mov     eax, cr0
        and     eax, ~CR0_PG
        mov     cr0, eax

; Fills %3 entries of table %1 with EAX, which grows by %2 each time.
%macro FILL 3
        lea     edi, [AT(%1)]
        mov     ecx, %3
%%next: mov     [edi], eax
        add     eax, %2
        add     edi, 8
        loop    %%next
%endmacro

; Points %3 entries of table %1 at consecutive pages from %2 on.
%macro LINK 3
        lea     eax, [AT(%2) + TABLE]
        FILL    %1, PAGE, %3
%endmacro

; EBP is the load address, ESI the offset of the C function to call, and EBX its argument.
start_paging:
        cld
        lea     esp, [AT(boot_stack.top)]
        mov     [AT(image_load_address)], ebp

        LINK    boot_page_tables, low_gigabytes, 1              ; the first 4 GiB, at 0
        LINK    boot_page_tables + 256 * 8, low_gigabytes, 1    ; and in the direct map
        LINK    low_gigabytes, low_directories, 4
        mov     eax, LARGE
        FILL    low_directories, LARGE_PAGE, 4 * 512

        LINK    boot_page_tables + 511 * 8, high_gigabytes, 1   ; the image, at -2 GiB
        LINK    high_gigabytes + 510 * 8, image_directory, 1
        LINK    image_directory, image_tables, IMAGE_TABLES
        lea     eax, [ebp + TABLE]
        FILL    image_tables, PAGE, IMAGE_TABLES * 512

        lea     eax, [AT(gdt)]
        mov     [AT(gdt_pointer) + 2], eax
        lgdt    [AT(gdt_pointer)]
        lea     eax, [AT(boot_page_tables)]
        ENABLE_LONG_MODE
        lea     eax, [AT(.long_mode)]
        push    BOOT_CODE64
        push    eax
        retf

bits 64
.long_mode:
        LOAD_DATA_SEGMENTS
        mov     rsp, boot_stack.top
        mov     edi, ebx
        mov     esi, esi
        add     rsi, -0x80000000
        xor     ebp, ebp                        ; ends the backtrace
        push    rbp
        jmp     rsi

section .data align=8
gdt:    BOOT_GDT
gdt_pointer:
        dw      BOOT_GDT_SIZE - 1
        dq      0

section .rodata
refusal:
        db      `\r\nKTAP version 1\r\n1..0\r\nBail out! `
.reason:
        db      "ptwake needs a 64-bit CPU, and this one has no long mode"
.reason_end:
        db      `\r\n# end: status=3\r\n`, 0

global trampoline_code, trampoline_code_end
trampoline_code:
        incbin  "trampoline.bin"
trampoline_code_end:

; The tables stay as they are after boot: the trampoline uses them at each wake.
section .bss align=4096
global boot_page_tables, boot_stack_guard, image_load_address
boot_page_tables:       resb PAGE
low_gigabytes:          resb PAGE
low_directories:        resb 4 * PAGE
high_gigabytes:         resb PAGE
image_directory:        resb PAGE
image_tables:           resb IMAGE_TABLES * PAGE
boot_stack_guard:       resb PAGE
boot_stack:             resb 128 * 1024
.top:
image_load_address:     resq 1
