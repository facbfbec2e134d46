#include "tools/ptemu/model/block.h"

#include "tools/ptemu/model/arch.h"
#include "tools/ptemu/model/decoder.h"

enum { OPCODE_LOOPNE = 0xe0, OPCODE_LOOPE, OPCODE_LOOP, OPCODE_JRCXZ, OPCODE_MOV_TO_CR = 0x22 };

static bool is_far(const ZydisDecodedInstruction *insn)
{
    switch (insn->mnemonic) {
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_RSM:
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_SYSEXIT:
    case ZYDIS_MNEMONIC_SYSRET:
        return true;
    default:
        return insn->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    }
}

/* INT n is not among the branches: it reaches the model as an event. */
static enum ptemu_exit classify(const ZydisDecodedInstruction *insn)
{
    bool direct = insn->raw.imm[0].is_relative;
    bool to_next = direct && insn->raw.imm[0].value.s == 0;

    if (is_far(insn))
        return PTEMU_EXIT_FAR;
    if (insn->opcode_map == ZYDIS_OPCODE_MAP_0F && insn->opcode == OPCODE_MOV_TO_CR &&
        insn->raw.modrm.reg == 3)
        return PTEMU_EXIT_MOV_CR3;
    switch (insn->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return to_next ? PTEMU_EXIT_COND_TO_NEXT : PTEMU_EXIT_COND;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return direct ? PTEMU_EXIT_JUMP : PTEMU_EXIT_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_CALL:
        if (to_next) /* it only fetches the IP, and return compression ignores it */
            return PTEMU_EXIT_JUMP;
        return direct ? PTEMU_EXIT_CALL : PTEMU_EXIT_INDIRECT_CALL;
    case ZYDIS_CATEGORY_RET:
        return PTEMU_EXIT_RETURN;
    default:
        return PTEMU_EXIT_FALL;
    }
}

struct ptemu_block ptemu_block_describe(size_t size, const uint8_t *last, size_t last_size,
                                        unsigned bits)
{
    struct ptemu_block block = {.exit = PTEMU_EXIT_FALL, .last_size = last_size, .size = size};
    ZydisDecoder decoder = ptemu_decoder(bits);
    ZydisDecodedInstruction insn;

    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, last, last_size, &insn)))
        return block;
    block.exit = classify(&insn);
    if (block.exit == PTEMU_EXIT_COND_TO_NEXT) {
        block.opcode = insn.opcode;
        block.counter_bits = insn.address_width;
    } else if (insn.raw.imm[0].is_relative) {
        block.displacement = (int32_t)insn.raw.imm[0].value.s;
    }
    return block;
}

bool ptemu_block_taken(struct ptemu_block block, uint64_t rflags, uint64_t rcx)
{
    bool carry = rflags & BIT(0), parity = rflags & BIT(2), zero = rflags & BIT(6);
    bool sign = rflags & BIT(7), overflow = rflags & BIT(11), less = sign != overflow;
    bool counting = rcx & BITS(block.counter_bits - 1, 0);
    /* In the order of Jcc's opcodes, whose lowest bit negates. */
    bool holds[] = {overflow, carry, zero, carry || zero, sign, parity, less, less || zero};

    switch (block.opcode) {
    case OPCODE_LOOPNE:
        return counting && !zero;
    case OPCODE_LOOPE:
        return counting && zero;
    case OPCODE_LOOP:
        return counting;
    case OPCODE_JRCXZ:
        return !counting;
    default:
        return holds[field(block.opcode, BITS(3, 1))] != (block.opcode & 1);
    }
}
