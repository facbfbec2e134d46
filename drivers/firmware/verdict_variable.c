#include "drivers/firmware/verdict_variable.h"

#define STORE_RESERVE (5 * KIB)
#define FIRST_REVISION_WITH_QUERY (2 << 16)

/* Not const, since firmware's prototypes are not. */
static CHAR16 name[] = u"PtwakeVerdict";
static EFI_GUID vendor = {
    0x6f1d5c3a, 0x92be, 0x4e47, {0xa1, 0x5b, 0x70, 0x74, 0x77, 0x61, 0x6b, 0x65}};

bool verdict_variable_read(EFI_RUNTIME_SERVICES *services, struct short_verdict *verdict)
{
    UINTN size = sizeof(*verdict);

    return services->GetVariable(name, &vendor, NULL, &size, verdict) == EFI_SUCCESS &&
           size == sizeof(*verdict) && verdict_valid(verdict);
}

EFI_STATUS verdict_variable_write(EFI_RUNTIME_SERVICES *services,
                                  const struct short_verdict *verdict)
{
    UINT64 total, remaining, largest;

    if (services->Hdr.Revision < FIRST_REVISION_WITH_QUERY)
        return EFI_UNSUPPORTED;

    EFI_STATUS status = services->QueryVariableInfo(LASTING_VARIABLE, &total, &remaining, &largest);

    if (EFI_ERROR(status))
        return status;
    if (remaining < STORE_RESERVE + sizeof(name) + sizeof(*verdict))
        return EFI_OUT_OF_RESOURCES;
    return services->SetVariable(name, &vendor, LASTING_VARIABLE, sizeof(*verdict),
                                 (void *)verdict);
}

EFI_STATUS verdict_variable_delete(EFI_RUNTIME_SERVICES *services)
{
    return services->SetVariable(name, &vendor, LASTING_VARIABLE, 0, NULL);
}
