; Where the trampoline sends a CPU that was told to start. See hotplug.c.

%include "kernel/cpu/layout.inc"

MSR_X2APIC_ID   equ 0x802
XAPIC_ID        equ 0x20
XAPIC_ID_MAX    equ 0xfe
CPUID_TOPOLOGY  equ 0xb

bits 64
default rel
extern cpu_invited, cpu_arrive

section .text

; It takes the invitation, if that is its own: a CPU can come after its deadline, or because
; firmware sent it to this page.
global cpu_start_entry:function
cpu_start_entry:
        ; Firmware may leave it in xAPIC mode after a wake, where only 8 bits of its ID show.
        xor     eax, eax
        cpuid
        cmp     eax, CPUID_TOPOLOGY
        jb      .ask_apic
        mov     eax, CPUID_TOPOLOGY
        xor     ecx, ecx
        cpuid
        mov     eax, edx
        cmp     eax, XAPIC_ID_MAX
        ja      .have_id
.ask_apic:
        mov     ecx, MSR_APIC_BASE
        rdmsr
        test    eax, APIC_BASE_X2APIC
        jnz     .x2apic
        and     eax, ~0xfff
        mov     eax, [rax + XAPIC_ID]
        shr     eax, 24
        jmp     .have_id
.x2apic:
        mov     ecx, MSR_X2APIC_ID
        rdmsr
.have_id:
        mov     rdi, [cpu_invited]
        test    rdi, rdi
        jz      cpu_park
        cmp     eax, [rdi + CPU_APIC_ID]
        jne     cpu_park
        mov     rax, rdi
        xor     ebp, ebp
        lock cmpxchg [cpu_invited], rbp
        jne     cpu_park
        mov     rsp, [rdi + CPU_KERNEL_RSP]
        call    cpu_arrive

global cpu_park:function
cpu_park:
        hlt
        jmp     cpu_park
