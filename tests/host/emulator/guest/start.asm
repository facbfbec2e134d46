; The ways into the test guest, all of which end in guest_main() in long mode: Multiboot for the
; boot CPU, and a real-mode trampoline for another CPU and for a wake from S3.

extern guest_main, image_start, image_end, bss_end
global multiboot_entry, multiboot_info, trampoline, trampoline_end, gdt, page_root

%include "tests/host/emulator/guest/selectors.inc"

MULTIBOOT_MAGIC equ 0x1badb002
MULTIBOOT_FLAT  equ 1 << 16
USER_PAGE       equ 7                   ; present, writable, open to ring 3
LARGE_PAGE      equ 0x80
STACK_BITS      equ 16
MAX_CPUS        equ 4

section .multiboot progbits alloc exec
        dd MULTIBOOT_MAGIC, MULTIBOOT_FLAT, -(MULTIBOOT_MAGIC + MULTIBOOT_FLAT)
        dd $$, image_start, image_end, bss_end, multiboot_entry

section .text
bits 16
trampoline:                             ; runs from a copy in low memory
        cli
        o32 lgdt [cs:.gdt - trampoline]
        mov eax, cr0
        or al, 1
        mov cr0, eax
        jmp dword CODE_32:enter_long_mode
.gdt:   dw gdt_end - gdt - 1
        dd gdt
trampoline_end:

bits 32
; The first 4 GiB appear at 0 and again at the top of the address space.
multiboot_entry:
        mov [multiboot_info], ebx
        xor ecx, ecx
.page:  mov eax, ecx
        shl eax, 21
        or eax, USER_PAGE | LARGE_PAGE
        mov [directories + 8 * ecx], eax
        inc ecx
        cmp ecx, 4 * 512
        jb .page
%assign gib 0
%rep 4
        mov dword [pointers + 8 * gib], directories + 4096 * gib + USER_PAGE
        mov dword [pointers + 8 * (508 + gib)], directories + 4096 * gib + USER_PAGE
%assign gib gib + 1
%endrep
        mov dword [page_root], pointers + USER_PAGE
        mov dword [page_root + 8 * 511], pointers + USER_PAGE
        lgdt [trampoline.gdt]

enter_long_mode:
        mov eax, DATA
        mov ds, eax
        mov es, eax
        mov ss, eax
        mov eax, 1 << 5                 ; PAE
        mov cr4, eax
        mov eax, page_root
        mov cr3, eax
        mov ecx, 0xc0000080             ; EFER: long mode and SYSCALL
        mov eax, 0x101
        xor edx, edx
        wrmsr
        mov eax, 0x80000011
        mov cr0, eax
        jmp CODE_64:.long_mode
bits 64
.long_mode:
        mov eax, 1
        cpuid
        shr ebx, 24                     ; the APIC ID
        mov edi, ebx
        lea esp, [ebx + 1]
        shl esp, STACK_BITS
        add esp, stacks
        call guest_main

section .data
align 8
gdt:    dq 0
        dq 0x00cf9b000000ffff           ; CODE_32
        dq 0x00af9b000000ffff           ; CODE_64
        dq 0x00cf93000000ffff           ; DATA
        dq 0x00cff3000000ffff           ; USER_DATA
        dq 0x00affb000000ffff           ; USER_CODE
        times 2 * MAX_CPUS dq 0         ; a task state for each CPU
gdt_end:
multiboot_info:
        dd 0

section .bss align=4096
page_root:      resb 4096
pointers:       resb 4096
directories:    resb 4 * 4096
stacks:         resb MAX_CPUS << STACK_BITS
