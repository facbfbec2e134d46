/* A TPM's two interfaces (TCG PC Client Platform TPM Profile), at locality 0 and by polling. */
#pragma once

#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"

/* A reply's header: tag, size and return code. Nothing that ptwake sends is answered with more. */
enum { TPM_REPLY_SIZE = 10 };

#define TPM_REGISTERS UINT64_C(0xfed40000)

/* For a change of state, and for a command to run. Real chips overrun their specification's. */
#define TPM_TIMEOUT (4 * SECOND)
#define TPM_COMMAND_TIMEOUT (120 * SECOND)

#define tpm_await(condition, timeout) poll_until((watchdog_feed(), condition), timeout)

struct tpm_crb {
    phys_t control_area;
    /* Optional: for a TPM that firmware runs only when its _DSM is called. */
    bool (*start)(void);
};

/* Both return NULL, or what went wrong. */
const char *tpm_fifo_exchange(phys_t registers, const uint8_t *command, size_t size,
                              uint8_t reply[TPM_REPLY_SIZE]);
const char *tpm_crb_exchange(const struct tpm_crb *crb, const uint8_t *command, size_t size,
                             uint8_t reply[TPM_REPLY_SIZE]);
