#include "drivers/tpm/transport.h"

#include "kernel/cpu/io.h"
#include "kernel/mm/paging.h"

/* From the start of the register page, where there is one. */
enum { LOCALITY_CONTROL = 0x08, LOCALITY_STATUS = 0x0c, CONTROL_AREA = 0x40 };
enum { LOCALITY_REQUEST = 1, LOCALITY_RELINQUISH = 2, LOCALITY_GRANTED = 1 };

/* From the start of the control area. */
enum { REQUEST = 0x00, STATUS = 0x04, CANCEL = 0x08, START = 0x0c, CONTROL_AREA_SIZE = 0x30 };
enum { COMMAND_BUFFER = 0x18, REPLY_BUFFER = 0x24 }; /* each a 32-bit size, then an address */
enum { REQUEST_READY = 1, REQUEST_IDLE = 2, STATUS_BROKEN = 1, START_COMMAND = 1 };

/* The TPM clears the bit when it has obeyed. */
static bool await_clear(const uint8_t *reg, uint32_t bit, uint64_t timeout)
{
    return tpm_await(!(mmio_read(reg, 4) & bit), timeout);
}

static bool request(uint8_t *control, uint32_t bit)
{
    mmio_write(control + REQUEST, 4, bit);
    return await_clear(control + REQUEST, bit, TPM_TIMEOUT);
}

static uint8_t *map_buffer(const uint8_t *descriptor, size_t size)
{
    phys_t address = mmio_read(descriptor + 4, 4) | mmio_read(descriptor + 8, 4) << 32;

    if (mmio_read(descriptor, 4) < size || !address || address >= DIRECT_MAP_SIZE - size)
        return NULL;
    return map_device(address, size, UNCACHED);
}

/* Only when it is ready: an idle TPM need not keep the addresses of its buffers. */
static const char *converse(const struct tpm_crb *crb, uint8_t *control, const uint8_t *command,
                            size_t size, uint8_t *reply)
{
    uint8_t *to = map_buffer(control + COMMAND_BUFFER, size);
    const uint8_t *from = map_buffer(control + REPLY_BUFFER, TPM_REPLY_SIZE);

    if (!to || !from)
        return "it has no usable buffers";
    mmio_write(control + CANCEL, 4, 0);
    for (size_t i = 0; i < size; i++)
        mmio_write(to + i, 1, command[i]);
    mmio_write(control + START, 4, START_COMMAND);
    if (crb->start && !crb->start())
        return "its start method fails";
    if (!await_clear(control + START, START_COMMAND, TPM_COMMAND_TIMEOUT))
        return "it does not answer";
    if (mmio_read(control + STATUS, 4) & STATUS_BROKEN)
        return "it reports a fatal error";
    for (size_t i = 0; i < TPM_REPLY_SIZE; i++)
        reply[i] = mmio_read(from + i, 1);
    return NULL;
}

static const char *wake_and_converse(const struct tpm_crb *crb, uint8_t *control,
                                     const uint8_t *command, size_t size, uint8_t *reply)
{
    if (!request(control, REQUEST_READY))
        return "it does not become ready";

    const char *problem = converse(crb, control, command, size, reply);

    request(control, REQUEST_IDLE);
    return problem;
}

const char *tpm_crb_exchange(const struct tpm_crb *crb, const uint8_t *command, size_t size,
                             uint8_t reply[TPM_REPLY_SIZE])
{
    if (!crb->control_area || crb->control_area >= DIRECT_MAP_SIZE - CONTROL_AREA_SIZE)
        return "it has no control area";

    uint8_t *control = map_device(crb->control_area, CONTROL_AREA_SIZE, UNCACHED);

    /* A TPM started by AML has no idle state. One without a whole register page has no locality. */
    if (crb->start)
        return converse(crb, control, command, size, reply);
    if (crb->control_area % PAGE_SIZE != CONTROL_AREA)
        return wake_and_converse(crb, control, command, size, reply);

    uint8_t *page = control - CONTROL_AREA;
    const char *problem = "it does not grant locality 0";

    if (mmio_read(page + LOCALITY_STATUS, 4) == UINT32_MAX)
        return "its registers read as all ones";
    mmio_write(page + LOCALITY_CONTROL, 4, LOCALITY_REQUEST);
    if (tpm_await(mmio_read(page + LOCALITY_STATUS, 4) & LOCALITY_GRANTED, TPM_TIMEOUT))
        problem = wake_and_converse(crb, control, command, size, reply);
    mmio_write(page + LOCALITY_CONTROL, 4, LOCALITY_RELINQUISH);
    return problem;
}
