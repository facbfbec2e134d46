#include "drivers/pci/device.h"

#include "kernel/time/clock.h"

enum { DEVICES = 32, FUNCTIONS = 8, MULTIFUNCTION = 0x80 };
enum { BAR_IS_IO = 1, BAR_IS_64_BIT = 4, LAST_BAR = 0x24 };
enum { HAS_CAPABILITIES = 0x10, FIRST_CAPABILITY = 0x34, CAPABILITIES_MAX = 48 };
enum { POWER = 0x01, POWER_CONTROL = 4, POWER_STATE = 3, EXPRESS = 0x10, EXPRESS_CONTROL = 8 };

#define D3_RECOVERY (10 * MILLISECOND)

bool pci_find_function(struct pci_address *at, const bool *buses)
{
    for (;; at->function++) {
        struct pci_address first = {.bus = at->bus, .device = at->device};

        if (at->function == FUNCTIONS ||
            (at->function && (pci_read(first, PCI_VENDOR, 2) == PCI_VENDOR_NONE ||
                              !(pci_read(first, PCI_HEADER_TYPE, 1) & MULTIFUNCTION)))) {
            at->function = 0;
            at->device = (at->device + 1) % DEVICES;
            if (!at->device && !++at->bus)
                return false;
        }
        while (buses && !buses[at->bus])
            if (!++at->bus)
                return false;
        if (pci_read(*at, PCI_VENDOR, 2) != PCI_VENDOR_NONE)
            return true;
    }
}

phys_t pci_memory_bar(struct pci_address address, unsigned index)
{
    uint32_t low = pci_read(address, PCI_BAR_0 + 4 * index, 4);
    uint64_t high = low & BAR_IS_64_BIT ? pci_read(address, PCI_BAR_0 + 4 * index + 4, 4) : 0;

    return low & BAR_IS_IO ? 0 : high << 32 | align_down(low, 16);
}

void pci_set_bus_master(struct pci_address address, bool on)
{
    uint16_t others = pci_read(address, PCI_COMMAND, 2) & ~PCI_BUS_MASTER;

    pci_write(address, PCI_COMMAND, 2, others | (on ? PCI_BUS_MASTER : 0));
}

/* Its offset, or 0. */
static unsigned find_capability(struct pci_address address, uint8_t id)
{
    bool has_list = pci_read(address, PCI_STATUS, 2) & HAS_CAPABILITIES;
    unsigned at = has_list ? pci_read(address, FIRST_CAPABILITY, 1) & 0xfc : 0;

    for (int i = 0; at && i < CAPABILITIES_MAX; i++, at = pci_read(address, at + 1, 1) & 0xfc)
        if (pci_read(address, at, 1) == id)
            return at;
    return 0;
}

static bool is_in_d0(struct pci_address address)
{
    unsigned power = find_capability(address, POWER);

    return !power || !(pci_read(address, power + POWER_CONTROL, 2) & POWER_STATE);
}

bool pci_memory_answers(struct pci_address address)
{
    return pci_read(address, PCI_VENDOR, 2) != PCI_VENDOR_NONE && is_in_d0(address) &&
           pci_read(address, PCI_COMMAND, 2) & PCI_DECODE_MEMORY;
}

static void save(struct pci_path *path, struct pci_address address, uint16_t command)
{
    struct pci_saved *saved = &path->functions[path->depth++];
    unsigned express = find_capability(address, EXPRESS);

    saved->address = address;
    for (unsigned word = 0; word < PCI_HEADER_WORDS; word++)
        saved->header[word] = pci_read(address, 4 * word, 4);
    saved->header[PCI_COMMAND / 4] |= command;
    saved->express_control = express ? pci_read(address, express + EXPRESS_CONTROL, 2) : 0;
}

/* A bridge's bus number is below those behind it, so this meets them from the root down. */
void pci_path_save(struct pci_path *path, struct pci_address address, uint16_t command)
{
    path->depth = 0;
    for_each_pci_function (at) {
        uint32_t buses = pci_read(at, PCI_BRIDGE_BUSES, 4);
        uint8_t first = buses >> 8, last = buses >> 16;

        if (at.bus >= address.bus || path->depth == PCI_DEPTH_MAX - 1)
            break;
        if (pci_read(at, PCI_CLASS, 2) == PCI_CLASS_BRIDGE && first && first <= address.bus &&
            address.bus <= last)
            save(path, at, command);
    }
    save(path, address, command);
}

/* The words that hold a bridge's memory windows, and the BARs that drivers use. */
bool pci_path_is_intact(const struct pci_path *path)
{
    static const uint8_t offsets[] = {PCI_VENDOR, PCI_BAR_0, LAST_BAR - 4, LAST_BAR};

    for (const struct pci_saved *f = path->functions; f < path->functions + path->depth; f++) {
        if (!pci_memory_answers(f->address))
            return false;
        for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
            if (pci_read(f->address, offsets[i], 4) != f->header[offsets[i] / 4])
                return false;
    }
    return true;
}

static void restore(const struct pci_saved *saved, bool is_bridge)
{
    struct pci_address address = saved->address;
    unsigned express = find_capability(address, EXPRESS);
    uint16_t command = saved->header[PCI_COMMAND / 4];

    if (!is_in_d0(address)) {
        pci_write(address, find_capability(address, POWER) + POWER_CONTROL, 2, 0);
        clock_delay(D3_RECOVERY);
    }
    /* It holds the largest packet size, on which both ends of a link must agree. */
    if (express)
        pci_write(address, express + EXPRESS_CONTROL, 2, saved->express_control);
    for (unsigned at = PCI_BAR_0; at <= (is_bridge ? sizeof(saved->header) - 4 : LAST_BAR); at += 4)
        if (pci_read(address, at, 4) != saved->header[at / 4])
            pci_write(address, at, 4, saved->header[at / 4]);
    pci_write(address, PCI_COMMAND, 2, is_bridge ? command : command & ~PCI_BUS_MASTER);
}

bool pci_path_restore(const struct pci_path *path, uint64_t patience_ns)
{
    for (size_t i = 0; i < path->depth; i++) {
        const struct pci_saved *saved = &path->functions[i];

        if (!poll_until(pci_read(saved->address, PCI_VENDOR, 4) == saved->header[0], patience_ns))
            return false;
        restore(saved, i + 1 < path->depth);
    }
    return true;
}
