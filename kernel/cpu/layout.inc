; What assembly code knows of a CPU. cpu.c checks the offsets in struct cpu.

CPU_KERNEL_RSP   equ 8
CPU_APIC_ID      equ 16

MSR_APIC_BASE    equ 0x1b
APIC_BASE_BSP    equ 1 << 8
APIC_BASE_X2APIC equ 1 << 10
