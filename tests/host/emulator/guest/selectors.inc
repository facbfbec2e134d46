; The test guest's GDT, in the order that SYSCALL and SYSRET need.
CODE_32   equ 0x08
CODE_64   equ 0x10
DATA      equ 0x18
USER_DATA equ 0x23
USER_CODE equ 0x2b
