/* An instruction decoder for 16, 32 or 64-bit code. */
#pragma once

#include <Zydis/Zydis.h>

static inline ZydisDecoder ptemu_decoder(unsigned bits)
{
    ZydisDecoder decoder;

    if (bits == 64)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else if (bits == 32)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
    return decoder;
}
