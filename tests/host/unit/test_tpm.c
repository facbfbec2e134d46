// Built with: drivers/tpm/*.c kernel/power/device.c kernel/lib/text.c $(STAND_INS)
/* What swtpm cannot show: a TPM that AML starts, and one that is busy, slow or mute. */
#include "drivers/acpi/aml.h"
#include "drivers/tpm/tpm.h"
#include "drivers/tpm/transport.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/mm/paging.h"
#include "kernel/power/device.h"
#include "kernel/time/clock.h"
#include "tests/host/unit/unit.h"
#include "tools/acpi_check/board/board.h"

/* As indices of the page's 32-bit words, and then as offsets in it. */
enum { START = 0x4c / 4, COMMAND_SIZE = 0x58 / 4, REPLY_SIZE = 0x64 / 4 };
enum { CONTROL_AREA = 0x40, BUFFER = 0x80 };

static uint32_t page[PAGE_SIZE / 4];
static unsigned busy_answers, commands;
static char finding[LOG_LINE_MAX];

void *map_device(phys_t start, uint64_t size, enum cache_mode mode)
{
    assert_int_equal(mode, UNCACHED);
    assert_in_range(start, TPM_REGISTERS, TPM_REGISTERS + PAGE_SIZE - size);
    return (char *)page + (start - TPM_REGISTERS);
}

bool acpi_tables_usable(void)
{
    return true;
}

const void *acpi_find_whole_table(const char *signature, unsigned index, size_t size)
{
    static const struct acpi_table_tpm2 table = {.control_address = TPM_REGISTERS + CONTROL_AREA,
                                                 .start_method = ACPI_TPM2_START_METHOD};

    return !strcmp(signature, "TPM2") && !index && size <= sizeof(table) ? &table : NULL;
}

acpi_handle aml_find_device(const char *id)
{
    return strcmp(id, "MSFT0101") ? NULL : page;
}

/* The start method, in which firmware runs the command. */
acpi_status acpi_evaluate_object_typed(acpi_handle device, acpi_string name,
                                       struct acpi_object_list *arguments,
                                       struct acpi_buffer *result, acpi_object_type type)
{
    static const uint8_t shutdown[] = {0x80, 1, 0, 0, 0, 12, 0, 0, 1, 0x45, 0, 1};
    bool busy = commands++ < busy_answers;
    uint8_t reply[] = {0x80, 1, 0, 0, 0, 10, 0, 0, busy ? 0x09 : 0, busy ? 0x22 : 0};

    assert_ptr_equal(device, page);
    assert_string_equal(name, "_DSM");
    assert_int_equal(arguments->count, 4);
    assert_int_equal(page[START], 1);
    assert_memory_equal((char *)page + BUFFER, shutdown, sizeof(shutdown));
    memcpy((char *)page + BUFFER, reply, sizeof(reply));
    page[START] = 0;
    *(union acpi_object *)result->pointer = (union acpi_object){.integer = {type, 0}};
    return AE_OK;
}

void log_note(const char *format, ...)
{
    (void)format;
}

void log_step(const char *format, ...)
{
    (void)format;
}

void finding_report(const struct finding *data, const char *format, ...)
{
    struct text text = text_in(finding, sizeof(finding));

    assert_int_equal(data->kind, FINDING_DEVICES);
    text_add_caller_args(&text, format);
}

/*
 * A FIFO chip, which gets its turn whenever the driver polls. It drops a byte of the first
 * commands, and takes its time over the one that it gets whole.
 */
static struct {
    bool present;
    unsigned drops, sends;
    uint64_t delay, done_at;
} fifo;

void watchdog_feed(void)
{
    enum { ACCESS = 0, STATUS = 0x18, DATA = 0x24, ACTIVE = 0xa0, ABORT = 0x40, GO = 0x20 };
    enum { IDLE = 0x80, READY = 0xc0, EXPECTS_MORE = 0x08, HAS_DATA = 0x10 };
    uint8_t *bytes = (uint8_t *)page;

    if (!fifo.present)
        return;
    bytes[ACCESS] = ACTIVE;
    bytes[STATUS + 1] = 1; /* the burst count */
    if (bytes[STATUS] == ABORT)
        bytes[STATUS] = READY | (fifo.sends++ < fifo.drops ? EXPECTS_MORE : 0);
    if (bytes[STATUS] == GO)
        fifo.done_at = board_now_ns + fifo.delay;
    if (bytes[STATUS] == GO || bytes[STATUS] == IDLE)
        bytes[STATUS] = board_now_ns < fifo.done_at ? IDLE : IDLE | HAS_DATA;
    bytes[DATA] = 0;
}

static const char *exchange_with_fifo(unsigned drops, uint64_t delay)
{
    static const uint8_t command[TPM_REPLY_SIZE];

    memset(page, 0, sizeof(page));
    fifo = (typeof(fifo)){true, drops, .delay = delay};

    const char *problem =
        tpm_fifo_exchange(TPM_REGISTERS, command, sizeof(command), (uint8_t[TPM_REPLY_SIZE]){0});

    fifo.present = false;
    return problem;
}

UNIT_TEST(a_slow_tpm_is_waited_for_and_a_dropped_byte_is_sent_again)
{
    assert_null(exchange_with_fifo(3, 100 * SECOND));
    assert_int_equal(fifo.sends, 4);
    assert_string_equal(exchange_with_fifo(0, 200 * SECOND), "it does not answer");
    assert_string_equal(exchange_with_fifo(50, 0), "it keeps losing part of the command");
}

static void suspend_with(unsigned busy)
{
    memset(page, 0, sizeof(page));
    page[COMMAND_SIZE] = page[REPLY_SIZE] = PAGE_SIZE - BUFFER;
    page[COMMAND_SIZE + 1] = page[REPLY_SIZE + 1] = TPM_REGISTERS + BUFFER;
    busy_answers = busy;
    commands = 0;
    finding[0] = '\0';
    devices_suspend();
}

UNIT_TEST(a_busy_tpm_is_asked_again)
{
    suspend_with(3);
    assert_int_equal(commands, 4);
    assert_string_equal(finding, "");
}

UNIT_TEST(one_that_stays_busy_is_a_finding)
{
    suspend_with(UINT32_MAX);
    assert_non_null(strstr(finding, "code 0x922"));
}

UNIT_TEST(a_mute_or_absent_tpm_is_given_up)
{
    static const uint8_t command[TPM_REPLY_SIZE];
    const struct tpm_crb crb = {.control_area = TPM_REGISTERS + CONTROL_AREA};
    uint8_t reply[TPM_REPLY_SIZE];

    for (int fill = 0; fill <= UINT8_MAX; fill += UINT8_MAX) {
        const char *problem =
            fill ? "its registers read as all ones" : "it does not grant locality 0";

        memset(page, fill, sizeof(page));
        assert_string_equal(tpm_fifo_exchange(TPM_REGISTERS, command, sizeof(command), reply),
                            problem);
        assert_string_equal(tpm_crb_exchange(&crb, command, sizeof(command), reply), problem);
    }
}

void unit_before_all(void)
{
    tpm_init();
}
