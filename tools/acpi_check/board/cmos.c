#include "tools/acpi_check/board/cmos.h"

#include "kernel/time/clock.h"
#include "tools/acpi_check/board/board.h"

/* Each alarm follows its field of the time. */
enum { SECOND_FIELD = 0, MINUTE_FIELD = 2, HOUR_FIELD = 4, DAY_FIELD = 7, LAST_ALARM = 5 };
enum { UIP = 0x80, AIE = 0x20, BINARY = 0x04, HOURS_24 = 0x02, IRQF_AF = 0xa0, VRT = 0x80 };
enum { DAY = 86400, DAYS_IN_MONTH = 31, ANY = 0xc0, DAY_BITS = 0x3f, PM = 0x80 };

#define UPDATE_TIME (2 * MILLISECOND)

uint8_t cmos_bytes[256] = {[CMOS_A] = 0x26, [CMOS_B] = HOURS_24};
static uint8_t selected[2];

static uint8_t digits(unsigned number)
{
    return cmos_bytes[CMOS_B] & BINARY ? number : number + number / 10 * 6;
}

static uint8_t field_at(uint64_t seconds, unsigned field)
{
    unsigned hour = seconds % DAY / 3600;

    if (field == SECOND_FIELD)
        return digits(seconds % 60);
    if (field == MINUTE_FIELD)
        return digits(seconds / 60 % 60);
    if (field == DAY_FIELD)
        return digits(seconds / DAY % DAYS_IN_MONTH + 1);
    if (cmos_bytes[CMOS_B] & HOURS_24)
        return digits(hour);
    return digits((hour + 11) % 12 + 1) + hour / 12 * PM;
}

static bool updating(void)
{
    return board_now_ns % SECOND >= SECOND - UPDATE_TIME;
}

static uint8_t read_byte(uint8_t index)
{
    uint8_t byte = cmos_bytes[index];

    switch (index) {
    case SECOND_FIELD:
    case MINUTE_FIELD:
    case HOUR_FIELD:
    case DAY_FIELD:
        return updating() ? UINT8_MAX : field_at(board_now_ns / SECOND, index);
    case CMOS_A:
        return byte | (updating() ? UIP : 0);
    case CMOS_C:
        cmos_bytes[CMOS_C] = 0;
        return byte;
    case CMOS_D:
        return byte | VRT;
    default:
        return byte;
    }
}

uint8_t cmos_in(uint16_t port)
{
    return port % 2 ? read_byte(selected[port / 2 % 2]) : UINT8_MAX;
}

void cmos_out(uint16_t port, uint8_t value)
{
    unsigned bank = port / 2 % 2;

    if (port % 2 == 0)
        selected[bank] = bank << 7 | (value & 0x7f);
    else if (selected[bank] > LAST_ALARM || !updating())
        cmos_bytes[selected[bank]] = value;
}

static bool rings_at(uint64_t seconds)
{
    uint8_t day = cmos_bytes[CMOS_D] & DAY_BITS;

    for (unsigned field = SECOND_FIELD; field <= HOUR_FIELD; field += 2)
        if (cmos_bytes[field + 1] < ANY && cmos_bytes[field + 1] != field_at(seconds, field))
            return false;
    return !day || day == field_at(seconds, DAY_FIELD);
}

bool cmos_await_alarm(void)
{
    uint64_t now = board_now_ns / SECOND;

    for (uint64_t then = now + 1; cmos_bytes[CMOS_B] & AIE && then <= now + DAY; then++)
        if (rings_at(then)) {
            board_now_ns = then * SECOND;
            cmos_bytes[CMOS_C] = IRQF_AF;
            return true;
        }
    return false;
}
