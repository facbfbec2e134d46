; Control transfers that C cannot express. A function that provokes a fault first puts the address
; to go on from in R11.

extern on_trap
global trap_stubs, syscall_entry, visit_ring_3, visit_32_bit_code, provoke_faults
global restart_blocks, try_wrmsr, try_rdmsr, recorded_run, try_ptwrites, visit_island
global branch_to_next

%include "tests/host/emulator/guest/selectors.inc"

VECTOR_RETURN   equ 0x81                ; leaves ring 3 for good
APIC_VERSION    equ 0xfee00030
MSR_RTIT_CTL    equ 0x570

bits 64
default rel
section .text

align 16
trap_stubs:                             ; 16 bytes each
%assign vector 0
%rep 256
align 16
%if vector == VECTOR_RETURN
        jmp back_from_ring_3
%else
%if vector != 8 && (vector < 10 || vector > 14)
        push 0                          ; in place of an error code
%endif
        push vector
        jmp trap
%endif
%assign vector vector + 1
%endrep

trap:   push rax
        push rcx
        push rdx
        push rsi
        push rdi
        push r8
        push r9
        push r10
        push r11
        mov rdi, rsp
        call on_trap
        pop r11
        pop r10
        pop r9
        pop r8
        pop rdi
        pop rsi
        pop rdx
        pop rcx
        pop rax
        add rsp, 16
        iretq

; void recorded_run(uint64_t ctl, void (*work)(void)): traces work(). The recorder takes the
; instructions from the first marker to the second, which are those between the two WRMSRs.
recorded_run:
        push rdi
        mov ecx, MSR_RTIT_CTL
        mov eax, edi
        shr rdi, 32
        mov edx, edi
        wrmsr
        xchg bx, bx
        call rsi
        pop rax
        mov ecx, MSR_RTIT_CTL
        xor eax, eax
        xor edx, edx
        xchg dx, dx
        wrmsr
        ret

; bool try_wrmsr(uint32_t msr, uint64_t value)
try_wrmsr:
        mov ecx, edi
        mov eax, esi
        shr rsi, 32
        mov edx, esi
        lea r11, [return_false]
        wrmsr
        jmp return_true

; bool try_rdmsr(uint32_t msr)
try_rdmsr:
        mov ecx, edi
        lea r11, [return_false]
        rdmsr
return_true:
        mov eax, 1
        ret
return_false:
        xor eax, eax
        ret

; NASM 2.16 leaves out PTWRITE's prefix. Where it is put in, a second one does no harm.
%macro f3_ptwrite 1
        db 0xf3
        ptwrite %1
%endmacro

; bool try_ptwrites(const uint64_t values[3]): from a register and memory, in both sizes.
try_ptwrites:
        lea r11, [return_false]
        mov r9, [rdi]
        f3_ptwrite r9
        f3_ptwrite r9d
        mov ecx, 1
        f3_ptwrite qword [rdi + 8 * rcx + 8]
        f3_ptwrite dword [rdi + 8]
        jmp return_true

; void visit_ring_3(void *stack): comes back by way of VECTOR_RETURN.
visit_ring_3:
        mov r8, rsp
        pushfq
        pop r9
        push USER_DATA
        push rdi
        push r9
        push USER_CODE
        push ring_3
        iretq
back_from_ring_3:
        mov eax, DATA                   ; the gate left SS null, which 32-bit code cannot use
        mov ss, eax
        mov rsp, r8
        push r9
        popfq
        ret

syscall_entry:
        o64 sysret

visit_32_bit_code:
        push rbx
        call dword far [.pointer]
        pop rbx
        ret
.pointer:
        dd .code, CODE_32
bits 32
.code:  mov ecx, 5
.again: call .leaf
        loop .again
        retf
.leaf:  ret
bits 64

provoke_faults:
        lea r11, [.page_fault]
        ud2
.page_fault:                            ; in the middle of a block
        lea r11, [.fetch_fault]
        mov rax, 1 << 40
        mov rax, [rax]
        nop
.fetch_fault:                           ; after an indirect jump has completed
        lea r11, [.protection]
        mov rax, 1 << 40
        jmp rax
.protection:                            ; raised by the emulator, not by QEMU
        lea r11, [.trap]
        mov ecx, MSR_RTIT_CTL + 1
        wrmsr
.trap:  int3
        ret

odd_branches:
        call .own_address
.own_address:
        pop rax
        call .outer
        xor ecx, ecx
        jrcxz .done
        nop
.done:  ret
.outer: call .inner
        nop
.elsewhere:
        ret
.inner: lea rax, [.elsewhere]           ; a return that does not match its call
        mov [rsp], rax
        ret

; Taken, not taken, taken, not taken, though each leads to the same place either way.
branch_to_next:
        xor eax, eax
        jz $ + 2
        jnz $ + 2
        mov ecx, 2
        loop $ + 2
        loop $ + 2
        ret

; void restart_blocks(void *scratch): QEMU leaves each of these blocks early and goes on at an
; address that the block's own branch could also lead to.
restart_blocks:
        mov edx, APIC_VERSION
        mov ecx, 3
        mov eax, [rdx]
.device:
        dec ecx
        jnz .device
        xor eax, eax
        mov ecx, 2
        jmp .block
.block: nop
.store: mov byte [.modified], 0x90
.modified:
        nop
        dec ecx
        jnz .store
        mov ecx, 40
        rep stosb
        ret

; void visit_island(void *root): runs island() under another CR3.
visit_island:
        mov rax, cr3
        push rax
enter_other_space:
        mov cr3, rdi
        lea rdi, [odd_branches]
        call island
        pop rax
leave_other_space:
        mov cr3, rax
        ret

section .user progbits alloc exec
ring_3: mov edx, 20
.again: call .leaf
        test dl, 3
        jnz .no_call
        syscall
        int 0x80
.no_call:
        dec edx
        jnz .again
        lea r11, [.leave]
        mov ecx, MSR_RTIT_CTL
        rdmsr                           ; #GP in ring 3
        ud2
.leave: int VECTOR_RETURN
.leaf:  ret

section .island progbits alloc exec
; void island(void (*outside)(void)): enters and leaves its range by every kind of near branch.
island: mov ecx, 4
.again: call .leaf
        loop .again
        call rdi
        call return_true
        xor eax, eax
        jz return_true
.leaf:  ret
