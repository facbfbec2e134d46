#include "drivers/tpm/transport.h"

#include "kernel/cpu/io.h"
#include "kernel/mm/paging.h"

enum { ACCESS = 0x00, STATUS = 0x18, DATA = 0x24 };
enum { ACCESS_REQUEST = 0x02, ACCESS_ACTIVE = 0x20, ACCESS_VALID = 0x80, NOTHING_THERE = 0xff };
enum { EXPECTS_MORE = 0x08, HAS_DATA = 0x10, GO = 0x20, READY = 0x40, STATUS_VALID = 0x80 };

/* Some chips drop a byte now and then, and take the command when it is sent again. */
enum { SENDS_MAX = 50 };

static bool await_bits(const uint8_t *reg, uint8_t bits)
{
    return tpm_await((mmio_read(reg, 1) & bits) == bits, TPM_TIMEOUT);
}

/* How many bytes it takes without stalling the bus. Some TPMs want this read in one piece. */
static unsigned burst_count(const uint8_t *tpm)
{
    return mmio_read(tpm + STATUS, 4) >> 8 & UINT16_MAX;
}

/* If it was busy with another's command, the first request only aborts that. */
static bool make_ready(uint8_t *tpm)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        mmio_write(tpm + STATUS, 1, READY);
        if (await_bits(tpm + STATUS, READY))
            return true;
    }
    return false;
}

static const char *send(uint8_t *tpm, const uint8_t *command, size_t size)
{
    for (int sends = 0; sends < SENDS_MAX; sends++) {
        if (!make_ready(tpm))
            return "it does not become ready";
        for (size_t i = 0; i < size; i++) {
            if (!tpm_await(burst_count(tpm), TPM_TIMEOUT))
                return "it stops taking the command";
            mmio_write(tpm + DATA, 1, command[i]);
        }
        if (await_bits(tpm + STATUS, STATUS_VALID) && !(mmio_read(tpm + STATUS, 1) & EXPECTS_MORE))
            return NULL;
    }
    return "it keeps losing part of the command";
}

static bool has_data(const uint8_t *tpm)
{
    return !(~mmio_read(tpm + STATUS, 1) & (STATUS_VALID | HAS_DATA));
}

static const char *converse(uint8_t *tpm, const uint8_t *command, size_t size, uint8_t *reply)
{
    const char *problem = send(tpm, command, size);

    if (problem)
        return problem;
    mmio_write(tpm + STATUS, 1, GO);
    for (size_t i = 0; i < TPM_REPLY_SIZE; i++) {
        if (!tpm_await(has_data(tpm), i ? TPM_TIMEOUT : TPM_COMMAND_TIMEOUT))
            return "it does not answer";
        reply[i] = mmio_read(tpm + DATA, 1);
    }
    return NULL;
}

const char *tpm_fifo_exchange(phys_t registers, const uint8_t *command, size_t size,
                              uint8_t reply[TPM_REPLY_SIZE])
{
    uint8_t *tpm = map_device(registers, PAGE_SIZE, UNCACHED);

    if (mmio_read(tpm + ACCESS, 1) == NOTHING_THERE)
        return "its registers read as all ones";
    mmio_write(tpm + ACCESS, 1, ACCESS_REQUEST);

    const char *problem = "it does not grant locality 0";

    if (await_bits(tpm + ACCESS, ACCESS_VALID | ACCESS_ACTIVE)) {
        problem = converse(tpm, command, size, reply);
        mmio_write(tpm + STATUS, 1, READY);
    }
    mmio_write(tpm + ACCESS, 1, ACCESS_ACTIVE); /* gives it up, or withdraws the request */
    return problem;
}
