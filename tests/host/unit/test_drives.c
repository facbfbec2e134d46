// Built with: drivers/drives/ahci.c drivers/drives/nvme.c kernel/lib/text.c $(STAND_INS)
/* What QEMU's drives never do: stay busy, and leave a command unanswered. Here nothing answers. */
#include <string.h>

#include "drivers/drives/controller.h"
#include "tests/host/unit/unit.h"
#include "tools/acpi_check/board/board.h"

/* As indices of words. */
enum { NVME_CC = 0x14 / 4, NVME_CSTS = 0x1c / 4, AHCI_PI = 0x0c / 4, PORT_1 = 0x180 / 4 };
enum { CMD = 0x18 / 4, TFD = 0x20 / 4, SIG = 0x24 / 4, SSTS = 0x28 / 4, CI = 0x38 / 4 };

static uint32_t registers[2 * PAGE_SIZE / 4];
static char memory[DMA_PAGES * PAGE_SIZE];
char *board_memory = memory;

static struct controller controller;
static char failures[256];
static struct text failure_list;
static bool dma_allowed, vtd_refuses;

void drive_failed(struct controller *failed, int port, const char *problem)
{
    assert_ptr_equal(failed, &controller);
    text_add(&failure_list, "%d: %s;", port, problem);
}

bool controller_allow_dma(struct controller *allowed)
{
    dma_allowed = allowed == &controller && !vtd_refuses;
    return dma_allowed;
}

void watchdog_feed(void)
{
}

int unit_before_each(void **state)
{
    (void)state;
    memset(registers, 0, sizeof(registers));
    controller = (struct controller){.registers = registers};
    failure_list = text_in(failures, sizeof(failures));
    dma_allowed = vtd_refuses = false;
    return 0;
}

static void expect_failure(const struct controller_kind *kind, const char *expected)
{
    failure_list = text_in(failures, sizeof(failures));
    assert_int_equal(kind->stop(&controller), 0);
    assert_string_equal(failures, expected);
}

UNIT_TEST(an_nvme_drive_that_does_not_answer_is_given_up)
{
    expect_failure(&nvme_kind, "-1: it does not become ready;");
    registers[NVME_CC] = registers[NVME_CSTS] = 1;
    expect_failure(&nvme_kind, "-1: its shutdown does not end;");
    registers[NVME_CSTS] = UINT32_MAX;
    expect_failure(&nvme_kind, "-1: its registers read as all ones;");
}

UNIT_TEST(a_sata_drive_that_does_not_answer_is_named_by_its_port)
{
    registers[AHCI_PI] = 3;
    registers[PORT_1 + SSTS] = 3;
    registers[PORT_1 + SIG] = 0x101;
    registers[PORT_1 + TFD] = 0x80;
    expect_failure(&ahci_kind, "1: it stays busy;");
    assert_int_equal(registers[PORT_1 + CI], 0);
    registers[PORT_1 + TFD] = 0x50;
    expect_failure(&ahci_kind, "1: it does not complete STANDBY IMMEDIATE;");
    assert_int_equal(registers[PORT_1 + CMD], 0);
    registers[PORT_1 + SSTS] = 0;
    expect_failure(&ahci_kind, "1: its link has not come back;");
    controller.ports_failed = 2;
    expect_failure(&ahci_kind, "");
}

UNIT_TEST(no_dma_is_allowed_while_an_engine_may_run_firmwares_commands)
{
    registers[AHCI_PI] = 2;
    registers[PORT_1 + CMD] = 0x8001;
    expect_failure(&ahci_kind, "-1: its controller does not halt;");
    assert_false(dma_allowed);
}

UNIT_TEST(no_command_is_sent_that_vtd_would_block)
{
    registers[AHCI_PI] = 2;
    registers[PORT_1 + SSTS] = 3;
    registers[PORT_1 + SIG] = 0x101;
    registers[PORT_1 + TFD] = 0x50;
    vtd_refuses = true;
    expect_failure(&ahci_kind, "-1: VT-d keeps its controller from reaching RAM;");
    assert_int_equal(registers[PORT_1 + CI], 0);
}
