/* Straight runs of instructions: the unit in which the model follows a guest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PTEMU_MAX_INSN_BYTES = 15 };

/* What a block's last instruction does. ptemu_flow_block() relies on the numbers. */
enum ptemu_exit {
    PTEMU_EXIT_FALL = 0,
    PTEMU_EXIT_COND = 1,
    PTEMU_EXIT_JUMP = 2,
    PTEMU_EXIT_COND_TO_NEXT, /* both ways lead to the next instruction */
    PTEMU_EXIT_CALL,
    PTEMU_EXIT_INDIRECT_JUMP,
    PTEMU_EXIT_INDIRECT_CALL,
    PTEMU_EXIT_RETURN,
    PTEMU_EXIT_FAR,
    PTEMU_EXIT_MOV_CR3,
};

/* Holds no address, since the same code can be mapped at several. Fits in a register. */
struct ptemu_block {
    uint8_t exit;      /* enum ptemu_exit */
    uint8_t last_size; /* bytes in the last instruction */
    uint16_t size;     /* bytes in the block */
    union {
        int32_t displacement; /* of a direct branch */
        struct {              /* of PTEMU_EXIT_COND_TO_NEXT */
            uint8_t opcode;
            uint8_t counter_bits;
        };
    };
};

/* Describes a block of `size` bytes, given its last instruction, in 16, 32 or 64-bit code. */
struct ptemu_block ptemu_block_describe(size_t size, const uint8_t *last, size_t last_size,
                                        unsigned bits);

/* Whether a PTEMU_EXIT_COND_TO_NEXT branch was taken, from the registers after it. */
bool ptemu_block_taken(struct ptemu_block block, uint64_t rflags, uint64_t rcx);
