/*
 * Makes OVMF as awkward as real firmware, then starts \ptwake.efi: allocated code cannot be run
 * until the memory-attribute protocol allows it, RAM is full of holes, the variable store is nearly
 * full and deletes nothing, and the first map key is stale. At the hand-over page 0 is unmapped,
 * paging has five levels, and the APIC is in x2APIC mode if it has one. If \no-protocol exists, it
 * hides the protocol.
 */
#include <efi.h>
#include <efilib.h>

#include "kernel/cpu/x86.h"

enum { RAM_PAGES = 256 * MIB / PAGE_SIZE, ENTRIES = 512, UPPER_LEVELS = 4, COM1 = 0x3f8 };
enum { HOLES = 300, MSR_APIC_BASE = 0x1b, APIC_BASE_X2APIC = 1 << 10, CPUID1_X2APIC = 1 << 21 };
#define FIRST_HOLE (32 * MIB)
#define HOLE_STRIDE (256 * KIB)
#define PRESENT BIT(0)
#define WRITABLE BIT(1)
#define NO_EXECUTE BIT(63)
#define CR4_LA57 BIT(12)
#define ATTRIBUTE_NO_EXECUTE 0x4000
#define ATTRIBUTE_READ_ONLY 0x20000

void enter_five_levels(uint64_t *top_table);

static uint64_t *pages, (*upper)[ENTRIES];
static EFI_ALLOCATE_PAGES real_allocate;
static EFI_EXIT_BOOT_SERVICES real_exit;
static EFI_QUERY_VARIABLE_INFO real_query;
static EFI_SET_VARIABLE real_set;

static void say(const char *text)
{
    while (*text)
        outb(COM1, *text++);
}

static EFI_STATUS change(UINT64 start, UINT64 size, uint64_t add, uint64_t remove)
{
    if (!size || start % PAGE_SIZE || size % PAGE_SIZE)
        return EFI_INVALID_PARAMETER;
    for (size_t page = start / PAGE_SIZE; page < (start + size) / PAGE_SIZE; page++) {
        pages[page] = (pages[page] | add) & ~remove;
        if (pages[page] & WRITABLE && !(pages[page] & NO_EXECUTE))
            say("strict: writable code\r\n");
    }
    return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI set(void *self, UINT64 start, UINT64 size, UINT64 bits)
{
    (void)self;
    return change(start, size, bits & ATTRIBUTE_NO_EXECUTE ? NO_EXECUTE : 0,
                  bits & ATTRIBUTE_READ_ONLY ? WRITABLE : 0);
}

static EFI_STATUS EFIAPI clear(void *self, UINT64 start, UINT64 size, UINT64 bits)
{
    (void)self;
    return change(start, size, bits & ATTRIBUTE_READ_ONLY ? WRITABLE : 0,
                  bits & ATTRIBUTE_NO_EXECUTE ? NO_EXECUTE : 0);
}

static EFI_STATUS EFIAPI allocate(EFI_ALLOCATE_TYPE how, EFI_MEMORY_TYPE type, UINTN count,
                                  EFI_PHYSICAL_ADDRESS *address)
{
    EFI_STATUS status = real_allocate(how, type, count, address);

    if (!EFI_ERROR(status) && (type == EfiLoaderCode || type == EfiLoaderData))
        change(*address, count * PAGE_SIZE, NO_EXECUTE, 0);
    return status;
}

static EFI_STATUS EFIAPI query(UINT32 kind, UINT64 *total, UINT64 *remaining, UINT64 *largest)
{
    EFI_STATUS status = real_query(kind, total, remaining, largest);

    *remaining = 5 * KIB;
    return status;
}

static EFI_STATUS EFIAPI set_variable(CHAR16 *name, EFI_GUID *vendor, UINT32 kind, UINTN size,
                                      void *data)
{
    return size ? real_set(name, vendor, kind, size, data) : EFI_WRITE_PROTECTED;
}

static void enter_x2apic_mode(void)
{
    uint32_t low, high;

    __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(MSR_APIC_BASE));
    __asm__ volatile("wrmsr" : : "a"(low | APIC_BASE_X2APIC), "d"(high), "c"(MSR_APIC_BASE));
}

static EFI_STATUS EFIAPI exit_boot_services(EFI_HANDLE image, UINTN key)
{
    static unsigned calls;
    EFI_PHYSICAL_ADDRESS page;

    RT->QueryVariableInfo = real_query; /* this program's memory is about to be reused */
    RT->SetVariable = real_set;
    if (++calls == 1)
        real_allocate(AllocateAnyPages, EfiACPIReclaimMemory, 1, &page);

    EFI_STATUS status = real_exit(image, key);

    if (EFI_ERROR(status)) {
        say("strict: stale key\r\n");
        return status;
    }
    enter_five_levels(upper[0]);
    if (cpuid(1, 0).ecx & CPUID1_X2APIC)
        enter_x2apic_mode();
    if (read_cr4() & CR4_LA57)
        say("strict: five levels\r\n");
    return status;
}

static void build_tables(void)
{
    EFI_PHYSICAL_ADDRESS address;

    BS->AllocatePages(AllocateAnyPages, EfiBootServicesData, UPPER_LEVELS + RAM_PAGES / ENTRIES,
                      &address);
    upper = (void *)address;
    pages = upper[UPPER_LEVELS];
    ZeroMem(upper, (UPPER_LEVELS + 1) * PAGE_SIZE);
    for (size_t level = 0; level < UPPER_LEVELS - 1; level++)
        upper[level][0] = (uintptr_t)upper[level + 1] | PRESENT | WRITABLE;
    for (size_t table = 0; table < RAM_PAGES / ENTRIES; table++)
        upper[UPPER_LEVELS - 1][table] = (uintptr_t)&pages[table * ENTRIES] | PRESENT | WRITABLE;
    for (size_t page = 1; page < RAM_PAGES; page++)
        pages[page] = page * PAGE_SIZE | PRESENT | WRITABLE;
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system_table)
{
    static EFI_GUID guid = {
        0xf4560cf6, 0x40ec, 0x4b4a, {0xa1, 0x92, 0xbf, 0x1d, 0x57, 0xd0, 0xb1, 0x89}};
    static void *protocol[] = {NULL, set, clear};
    static CHAR16 words[] = L"ptwake.efi label=\"Load Options\"";
    EFI_HANDLE child, holder = NULL;
    EFI_LOADED_IMAGE *loaded;
    EFI_FILE_HANDLE file;

    InitializeLib(image, system_table);
    BS->HandleProtocol(image, &LoadedImageProtocol, (void **)&loaded);

    EFI_FILE_HANDLE root = LibOpenRoot(loaded->DeviceHandle);

    if (EFI_ERROR(root->Open(root, &file, L"no-protocol", EFI_FILE_MODE_READ, 0)))
        BS->InstallProtocolInterface(&holder, &guid, EFI_NATIVE_INTERFACE, protocol);
    BS->LoadImage(FALSE, image, FileDevicePath(loaded->DeviceHandle, L"\\ptwake.efi"), NULL, 0,
                  &child);
    BS->HandleProtocol(child, &LoadedImageProtocol, (void **)&loaded);
    loaded->LoadOptions = words;
    loaded->LoadOptionsSize = sizeof(words);

    for (EFI_PHYSICAL_ADDRESS hole = 0; hole < HOLES; hole++)
        BS->AllocatePages(AllocateAddress, EfiReservedMemoryType, 1,
                          &(EFI_PHYSICAL_ADDRESS){FIRST_HOLE + hole * HOLE_STRIDE});
    build_tables();
    real_query = RT->QueryVariableInfo;
    real_set = RT->SetVariable;
    RT->QueryVariableInfo = query;
    RT->SetVariable = set_variable;
    real_allocate = BS->AllocatePages;
    real_exit = BS->ExitBootServices;
    BS->AllocatePages = allocate;
    BS->ExitBootServices = exit_boot_services;
    return BS->StartImage(child, NULL, NULL);
}
