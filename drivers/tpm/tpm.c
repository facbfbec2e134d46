#include "drivers/tpm/tpm.h"

#include "drivers/acpi/aml.h"
#include "drivers/tpm/transport.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/power/device.h"
#include "kernel/time/clock.h"

/* Tag, size and code: TPM2_Shutdown with TPM_SU_STATE and TPM_SU_CLEAR, and TPM 1.2's
 * TPM_SaveState. */
static const uint8_t shutdown_state[] = {0x80, 0x01, 0, 0, 0, 12, 0, 0, 0x01, 0x45, 0, 1};
static const uint8_t shutdown_clear[] = {0x80, 0x01, 0, 0, 0, 12, 0, 0, 0x01, 0x45, 0, 0};
static const uint8_t save_state[] = {0x00, 0xc1, 0, 0, 0, 10, 0, 0, 0, 0x98};

enum { SIZE_LOW_BYTE = 5, REPLY_CODE_OFFSET = 6 };
enum { TPM1_RETRY = 0x800, TPM1_DOING_SELFTEST = 0x802, TPM2_TESTING = 0x90a, TPM2_RETRY = 0x922 };
enum { START_REVISION = 1, START_FUNCTION = 1 };

#define BUSY_TIMEOUT (5 * SECOND)
#define BUSY_PAUSE (100 * MILLISECOND)

static bool is_version_2, has_table, has_failed;
static phys_t fifo; /* 0 for a CRB */
static struct tpm_crb crb;
static acpi_handle device;

static bool call_start_method(void)
{
    /* 6bbf6cab-5463-4714-b7cd-f0203c0368d4 */
    static uint8_t uuid[] = {0xab, 0x6c, 0xbf, 0x6b, 0x63, 0x54, 0x14, 0x47,
                             0xb7, 0xcd, 0xf0, 0x20, 0x3c, 0x03, 0x68, 0xd4};
    union acpi_object arguments[] = {
        {.buffer = {ACPI_TYPE_BUFFER, sizeof(uuid), uuid}},
        {.integer = {ACPI_TYPE_INTEGER, START_REVISION}},
        {.integer = {ACPI_TYPE_INTEGER, START_FUNCTION}},
        {.package = {.type = ACPI_TYPE_PACKAGE}},
    };
    struct acpi_object_list list = {ARRAY_SIZE(arguments), arguments};
    union acpi_object result;
    struct acpi_buffer buffer = {sizeof(result), &result};

    return device &&
           ACPI_SUCCESS(
               acpi_evaluate_object_typed(device, "_DSM", &list, &buffer, ACPI_TYPE_INTEGER)) &&
           result.integer.value == 0;
}

/* NULL and the TPM's return code, or what went wrong on the way. */
static const char *exchange(const uint8_t *command, uint32_t *code)
{
    size_t size = command[SIZE_LOW_BYTE];
    uint8_t reply[TPM_REPLY_SIZE];
    const char *problem = fifo ? tpm_fifo_exchange(fifo, command, size, reply)
                               : tpm_crb_exchange(&crb, command, size, reply);

    *code = 0;
    for (size_t i = REPLY_CODE_OFFSET; !problem && i < TPM_REPLY_SIZE; i++)
        *code = *code << 8 | reply[i];
    return problem;
}

/* After a wake it may still be running the self-test that firmware started. */
static bool is_busy(uint32_t code)
{
    return is_version_2 ? code == TPM2_TESTING || code == TPM2_RETRY
                        : code == TPM1_DOING_SELFTEST || code == TPM1_RETRY;
}

/* False, with the reason, if the TPM did not carry the command out. */
static bool run(const uint8_t *command, struct text *error)
{
    struct deadline patience = deadline_in(BUSY_TIMEOUT);
    const char *problem;
    uint32_t code;

    while (!(problem = exchange(command, &code)) && is_busy(code) && !deadline_passed(patience))
        clock_delay(BUSY_PAUSE);
    if (problem)
        text_add(error, "%s", problem);
    else if (code)
        text_add(error, "it answers with code %#x", code);
    has_failed = problem;
    return !error->length;
}

static void tpm_suspend(void)
{
    struct text error = TEXT(64);

    if (!run(is_version_2 ? shutdown_state : save_state, &error))
        FINDING(FINDING_DEVICES, "tpm",
                "the TPM did not save its state (%s), so the wake may turn into a cold boot",
                error.data);
}

/* A TPM 2.0 that is reset without this may count it as a failed authorisation. */
static void tpm_shutdown(void)
{
    struct text error = TEXT(64);

    if (!is_version_2 || has_failed)
        return;
    log_step("shutting the TPM down; disable=tpm would leave it alone");
    if (!run(shutdown_clear, &error))
        log_note("tpm: it did not shut down (%s)", error.data);
}

static bool use_version_2(const struct acpi_table_tpm2 *table)
{
    is_version_2 = has_table = true;
    crb.control_area = table->control_address;
    switch (table->start_method) {
    case ACPI_TPM2_MEMORY_MAPPED:
        fifo = TPM_REGISTERS;
        return true;
    case ACPI_TPM2_START_METHOD:
    case ACPI_TPM2_COMMAND_BUFFER_WITH_START_METHOD:
        device = aml_find_device("MSFT0101");
        crb.start = call_start_method;
        return true;
    case ACPI_TPM2_COMMAND_BUFFER:
        return true;
    default:
        FINDING(FINDING_OTHER, "tpm",
                "the TPM has the unknown start method %u, so its state cannot be saved and the "
                "wake may turn into a cold boot",
                table->start_method);
        return false;
    }
}

static bool find_tpm(void)
{
    const struct acpi_table_tpm2 *table = acpi_find_whole_table(ACPI_SIG_TPM2, 0, sizeof(*table));

    if (table)
        return use_version_2(table);
    /* Without the table there can be only a FIFO, and the device's name gives the version. */
    is_version_2 = aml_find_device("MSFT0101");
    if (is_version_2 || aml_find_device("PNP0C31"))
        fifo = TPM_REGISTERS;
    return fifo;
}

void tpm_init(void)
{
    static struct device_ops ops = {
        .name = "tpm", .suspend = tpm_suspend, .shutdown = tpm_shutdown};

    if (!acpi_tables_usable() || !find_tpm())
        return;
    log_note("tpm: version %s, %s at %#lx%s", is_version_2 ? "2.0" : "1.2", fifo ? "FIFO" : "CRB",
             fifo ? fifo : crb.control_area,
             crb.start                    ? ", started by AML"
             : is_version_2 && !has_table ? " (a guess, for want of a TPM2 table)"
                                          : "");
    device_register(&ops);
}
