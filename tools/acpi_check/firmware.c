#include "tools/acpi_check/firmware.h"

#include "drivers/acpi/tables.h"
#include "kernel/log/panic.h"
#include "kernel/mm/layout.h"

/* Below 4 GiB for the sake of an old FADT, and where real firmware keeps nothing of its own. */
#define TABLES_START UINT64_C(0x18000000)
#define TABLES_SIZE (64 * MIB)

enum { TABLES_MAX = 1024, ALIGNMENT = 64 };

/* For the FADT's two pointers, which may name different tables. */
static struct acpi_table_facs *facs, *x_facs;

static void *allocate(uint64_t size)
{
    static phys_t next = TABLES_START;
    phys_t start = next;

    next += align_up(size, ALIGNMENT);
    if (next > TABLES_START + TABLES_SIZE)
        panic("the tables take more than %lu MiB", TABLES_SIZE / MIB);
    return memset(board_map(start, size), 0, size);
}

static uint8_t sum(const void *bytes, size_t size)
{
    uint8_t total = 0;

    for (size_t i = 0; i < size; i++)
        total += ((const uint8_t *)bytes)[i];
    return total;
}

static struct acpi_table_header *read_table(FILE *stream)
{
    struct acpi_table_header header, *table;

    if (fread(&header, sizeof(header), 1, stream) != 1)
        return NULL;
    if (header.length < sizeof(header))
        panic("the %.4s table is shorter than its header", header.signature);
    /* A FADT gets room for the fields that are filled in below, whether it has them or not. */
    table = allocate(MAX(header.length, sizeof(struct acpi_table_fadt)));
    *table = header;
    if (fread(table + 1, 1, header.length - sizeof(header), stream) !=
        header.length - sizeof(header))
        panic("the %.4s table is cut short", header.signature);
    return table;
}

static struct acpi_table_facs *make_facs(void)
{
    struct acpi_table_facs *table = allocate(sizeof(*table));

    /* With the 64-bit vector that another system might have left. */
    *table = (struct acpi_table_facs){.signature = ACPI_SIG_FACS,
                                      .length = sizeof(*table),
                                      .version = 2,
                                      .xfirmware_waking_vector = MIB};
    return table;
}

/* A checksum that was wrong stays wrong, for ACPICA to report. */
static void link_fadt(struct acpi_table_fadt *fadt, const void *dsdt)
{
    uint8_t sum_before = sum(fadt, fadt->header.length);

    facs = make_facs();
    x_facs = fadt->facs && fadt->Xfacs && fadt->facs != fadt->Xfacs ? make_facs() : facs;
    fadt->dsdt = virt_to_phys(dsdt);
    fadt->Xdsdt = fadt->dsdt;
    fadt->facs = fadt->facs ? virt_to_phys(facs) : 0;
    fadt->Xfacs = fadt->Xfacs ? virt_to_phys(x_facs) : 0;
    fadt->header.checksum += sum_before - sum(fadt, fadt->header.length);
}

static const void *make_rsdp(struct acpi_table_xsdt *xsdt, size_t count)
{
    struct acpi_table_rsdp *rsdp = allocate(sizeof(*rsdp));

    xsdt->header = (struct acpi_table_header){.signature = ACPI_SIG_XSDT,
                                              .length = sizeof(xsdt->header) + count * sizeof(u64)};
    xsdt->header.checksum = -sum(xsdt, xsdt->header.length);
    *rsdp = (struct acpi_table_rsdp){.signature = ACPI_SIG_RSDP,
                                     .revision = 2,
                                     .length = sizeof(*rsdp),
                                     .xsdt_physical_address = virt_to_phys(xsdt)};
    rsdp->checksum = -sum(rsdp, ACPI_RSDP_CHECKSUM_LENGTH);
    rsdp->extended_checksum = -sum(rsdp, sizeof(*rsdp));
    return rsdp;
}

const void *firmware_install_tables(FILE *stream)
{
    struct acpi_table_xsdt *xsdt = allocate(sizeof(*xsdt) + TABLES_MAX * sizeof(u64));
    struct acpi_table_header *table, *fadt = NULL, *dsdt = NULL;
    size_t count = 0;

    while ((table = read_table(stream))) {
        phys_t address = virt_to_phys(table);

        if (count == TABLES_MAX)
            panic("there are more than %d tables", TABLES_MAX);
        if (ACPI_COMPARE_NAMESEG(table->signature, ACPI_SIG_FADT))
            fadt = table;
        if (ACPI_COMPARE_NAMESEG(table->signature, ACPI_SIG_DSDT))
            dsdt = table;
        else
            memcpy((char *)xsdt + sizeof(xsdt->header) + sizeof(address) * count++, &address,
                   sizeof(address));
    }
    if (!fadt || !dsdt)
        panic("the tables lack a FADT or a DSDT");
    link_fadt((void *)fadt, dsdt);
    return make_rsdp(xsdt, count);
}

bool firmware_wakes_at(phys_t vector)
{
    return facs->firmware_waking_vector == vector && !facs->xfirmware_waking_vector &&
           x_facs->firmware_waking_vector == vector && !x_facs->xfirmware_waking_vector;
}
