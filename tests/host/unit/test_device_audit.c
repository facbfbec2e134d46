// Built with: drivers/firmware/device_audit.c drivers/pci/device.c kernel/lib/text.c $(STAND_INS)
/* PCI functions that appear in a sleep, which no board in QEMU can be made to show. */
#include <stdio.h>
#include <string.h>

#include "drivers/firmware/device_audit.h"
#include "drivers/pci/device.h"
#include "kernel/log/finding.h"
#include "kernel/time/watchdog.h"
#include "tests/host/unit/unit.h"

enum { BUSES = 256, DEVICES = 32, BRIDGE = 1, BRIDGED_BUS = 3, SECOND_ROOT = 0x80 };

static bool present[BUSES][DEVICES];
static char found[64];
static unsigned reads;

/* clang-format off */
void finding_log_checked(enum finding_kind kind, const char *subjects) { (void)kind, (void)subjects; }
void finding_log_unchecked(enum finding_kind kind, const char *subjects) { fail_msg("%d %s", kind, subjects); }
void pci_write(struct pci_address at, unsigned offset, unsigned size, uint32_t value) { fail_msg("%u %u %u %u", at.bus, offset, size, value); }
void watchdog_feed(void) {}
/* clang-format on */

void finding_report(const struct finding *finding, const char *format, ...)
{
    (void)format;
    snprintf(found + strlen(found), sizeof(found) - strlen(found), "%s ", finding->subject);
}

uint32_t pci_read(struct pci_address at, unsigned offset, unsigned size)
{
    bool is_bridge = at.bus == 0 && at.device == BRIDGE;

    reads++;
    if (!present[at.bus][at.device] || at.function)
        return UINT32_MAX >> (32 - 8 * size);
    if (offset == PCI_CLASS)
        return is_bridge ? PCI_CLASS_BRIDGE : 0;
    if (offset == PCI_BRIDGE_BUSES)
        return BRIDGED_BUS << 16 | BRIDGED_BUS << 8;
    return offset == PCI_VENDOR ? PCI_VENDOR_INTEL : 0;
}

static const char *found_in_wakes(unsigned wakes)
{
    found[0] = '\0';
    reads = 0;
    while (wakes--)
        device_audit_judge();
    return found;
}

UNIT_TEST(a_new_function_is_found_on_any_bus_and_a_brief_wake_reads_few)
{
    present[0][0] = present[0][BRIDGE] = present[SECOND_ROOT][0] = true;
    device_audit_begin();
    present[0xff][DEVICES - 1] = true;
    assert_string_equal(found_in_wakes(1), "pci:ff:1f.0 ");
    device_audit_set_brief(true);
    present[0][9] = present[BRIDGED_BUS][0] = present[SECOND_ROOT][2] = true;
    assert_string_equal(found_in_wakes(1), "pci:00:09.0 pci:03:00.0 pci:80:02.0 ");
    assert_string_equal(found_in_wakes(1), "");
    assert_in_range(reads, 1, 16 * DEVICES);
    present[1][4] = true;
    assert_string_equal(found_in_wakes(BUSES), "pci:01:04.0 ");
    device_audit_set_brief(false);
    present[0x40][0] = true;
    assert_string_equal(found_in_wakes(1), "pci:40:00.0 ");
}
