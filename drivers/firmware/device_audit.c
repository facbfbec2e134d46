#include "drivers/firmware/device_audit.h"

#include "drivers/pci/device.h"
#include "kernel/log/finding.h"
#include "kernel/time/clock.h"

enum { FUNCTIONS_MAX = 2048, BUSES = 256 };
#define ABSENT UINT32_MAX
#define LINK_TIMEOUT SECOND

static struct function {
    struct pci_address address;
    uint32_t at_boot, reported; /* the device ID, above the vendor's */
    uint16_t buses;             /* a bridge's last bus, above its first */
} functions[FUNCTIONS_MAX];
static size_t count;
static struct device_coverage coverage;
static bool is_brief;

static uint32_t id_of(struct pci_address address)
{
    return pci_read(address, PCI_VENDOR, 4);
}

static uint16_t buses_of(struct pci_address address)
{
    bool is_bridge = pci_read(address, PCI_CLASS, 2) == PCI_CLASS_BRIDGE;

    return is_bridge ? pci_read(address, PCI_BRIDGE_BUSES, 4) >> 8 : 0;
}

static void add(struct pci_address address, uint32_t id)
{
    if (count < FUNCTIONS_MAX)
        functions[count++] = (struct function){address, id, id, buses_of(address)};
}

void device_audit_begin(void)
{
    for_each_pci_function (at)
        add(at, id_of(at));
}

static bool is_listed(struct pci_address at)
{
    for (const struct function *f = functions; f < functions + count; f++)
        if (f->address.bus == at.bus && f->address.device == at.device &&
            f->address.function == at.function)
            return true;
    return false;
}

static void mark_buses(bool marked[BUSES], uint16_t buses)
{
    for (unsigned bus = buses & UINT8_MAX; bus && bus <= buses >> 8; bus++)
        marked[bus] = true;
}

static void report(const struct function *function, uint32_t id)
{
    struct text subject = TEXT(32), change = TEXT(64);
    uint32_t known = function->at_boot == ABSENT ? id : function->at_boot;

    text_add(&subject, "pci:" PCI_FORMAT, PCI_ARGS(function->address));
    if (id == ABSENT || function->at_boot == ABSENT)
        text_add(&change, id == ABSENT ? "is gone" : "has appeared");
    else
        text_add(&change, "is %04x:%04x", id & UINT16_MAX, id >> 16);
    finding_report(&(struct finding){FINDING_DEVICES, subject.data, .has_values = true,
                                     .before = function->at_boot, .after = id},
                   "the PCI device %04x:%04x at " PCI_FORMAT " %s after wake", known & UINT16_MAX,
                   known >> 16, PCI_ARGS(function->address), change.data);
}

/*
 * A function can appear on a bus that has others, or that a bridge leads to. Anywhere else it takes
 * a new root bus, and looking for one takes 8,000 reads.
 */
static void add_newcomers(const bool renumbered[BUSES])
{
    static uint8_t turn;
    bool tried[BUSES] = {false};

    for (const struct function *f = functions; f < functions + count; f++) {
        tried[f->address.bus] = true;
        mark_buses(tried, f->buses);
    }
    tried[turn++] = true;
    for_each_pci_function_on (at, is_brief ? tried : NULL)
        if (!renumbered[at.bus] && !is_listed(at))
            add(at, ABSENT);
}

/* Numbering the buses again is an operating system's work, so firmware is not blamed for it. */
void device_audit_judge(void)
{
    bool renumbered[BUSES] = {false}, is_first = !coverage.compared;
    struct deadline links = deadline_in(LINK_TIMEOUT);
    unsigned unreached_before = coverage.unreached;

    for (const struct function *f = functions; f < functions + count; f++)
        if (buses_of(f->address) != f->buses) {
            mark_buses(renumbered, f->buses);
            mark_buses(renumbered, buses_of(f->address));
        }
    add_newcomers(renumbered);
    coverage = (struct device_coverage){0};
    for (struct function *f = functions; f < functions + count; f++) {
        uint32_t id;

        ++*(renumbered[f->address.bus] ? &coverage.unreached : &coverage.compared);
        if (renumbered[f->address.bus])
            continue;
        while ((id = id_of(f->address)) != f->reported && id != f->at_boot &&
               !deadline_passed(links))
            clock_delay(MILLISECOND);
        if (id != f->reported && id != f->at_boot)
            report(f, id);
        f->reported = id;
    }
    if (is_first)
        finding_log_checked(FINDING_DEVICES, "pci");
    if (coverage.unreached && !unreached_before)
        finding_log_unchecked(FINDING_DEVICES, "pci-behind-bridges");
}

void device_audit_set_brief(bool brief)
{
    is_brief = brief;
}

struct device_coverage device_audit_coverage(void)
{
    return coverage;
}
