/* libipt as the judge of a trace. Nothing here knows the emulator. */
#pragma once

#include <intel-pt.h>
#include <stdio.h>

struct decode_job {
    struct pt_config config;
    read_memory_callback_t *read_code;
    void (*on_event)(const struct pt_event *event);
    /* Returns 0, or a negative libipt code to end the decoding. */
    int (*on_insn)(const struct pt_insn *insn);
};

struct pt_config decode_config(uint8_t *trace, size_t size);

/* Follows the instruction flow from the first PSB. Returns 0 at the end, else libipt's error. */
int decode_flow(const struct decode_job *job);

/* Writes every packet but PAD, from the first byte on, as a line. Returns as decode_flow() does. */
int decode_packets(const struct pt_config *config, FILE *out);
