; If the next instruction faults, go on at the given label with a fault_t in RAX.
%macro MAY_FAULT 1
[section .fixups progbits alloc noexec nowrite align=8]
        dq      %%instruction, %1
__?SECT?__
%%instruction:
%endmacro
