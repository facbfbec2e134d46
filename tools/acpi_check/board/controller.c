#include "tools/acpi_check/board/controller.h"

enum { OBF = 1 << 0, IBF = 1 << 1, SCI_EVT = 1 << 5 };
enum { RD_EC = 0x80, WR_EC = 0x81, QR_EC = 0x84 };

/* It takes a byte in the time that the status is read this often. */
enum { BUSY_READS = 2, SOME_EVENT = 0x42 };

uint8_t controller_status(struct controller *ec)
{
    uint8_t pending = ec->events ? SCI_EVT : 0;

    if (!ec->busy_reads)
        return pending | (ec->output_full ? OBF : 0);
    ec->busy_reads--;
    return pending | IBF;
}

uint8_t controller_read(struct controller *ec)
{
    if (ec->busy_reads)
        return UINT8_MAX;
    ec->output_full = false;
    return ec->output;
}

static bool take_byte(struct controller *ec)
{
    if (ec->busy_reads)
        return false;
    ec->busy_reads = BUSY_READS;
    return true;
}

/* An answer that nobody has fetched is not overwritten. */
static void answer(struct controller *ec, uint8_t byte)
{
    if (!ec->output_full)
        ec->output = byte;
    ec->output_full = true;
}

void controller_command(struct controller *ec, uint8_t command)
{
    if (!take_byte(ec))
        return;
    ec->command = command;
    ec->bytes_taken = 0;
    if (command == QR_EC) {
        answer(ec, ec->events ? SOME_EVENT : 0);
        ec->events -= ec->events > 0;
    }
}

void controller_write(struct controller *ec, uint8_t byte)
{
    if (!take_byte(ec))
        return;
    if (++ec->bytes_taken == 1)
        ec->address = byte;
    if (ec->command == RD_EC && ec->bytes_taken == 1)
        answer(ec, ec->memory[ec->address]);
    if (ec->command == WR_EC && ec->bytes_taken == 2)
        ec->memory[ec->address] = byte;
}
