/* A TPM's two interfaces (TCG PC Client Platform TPM Profile), at locality 0 and by polling. */
#pragma once

#include "kernel/lib/base.h"

/* A reply's header: tag, size and return code. Nothing that ptwake sends is answered with more. */
enum { TPM_REPLY_SIZE = 10 };

#define TPM_REGISTERS UINT64_C(0xfed40000)

struct tpm_crb {
    phys_t control_area;
    /* Optional: for a TPM that firmware runs only when its _DSM is called. */
    bool (*start)(void);
};

/* Both return NULL, or what went wrong. Each wait lasts 2 s at most. */
const char *tpm_fifo_exchange(phys_t registers, const uint8_t *command, size_t size,
                              uint8_t reply[TPM_REPLY_SIZE]);
const char *tpm_crb_exchange(const struct tpm_crb *crb, const uint8_t *command, size_t size,
                             uint8_t reply[TPM_REPLY_SIZE]);
