/* The UEFI variable that holds a short verdict. The loader and the kernel both write it. */
#pragma once

#include <efi.h>

#include "kernel/record/outcome.h"

/* False if there is none, or it is damaged or of another version. */
bool verdict_variable_read(EFI_RUNTIME_SERVICES *services, struct short_verdict *verdict);

/* EFI_OUT_OF_RESOURCES if that would leave the store nearly full, which stops some PCs booting. */
EFI_STATUS verdict_variable_write(EFI_RUNTIME_SERVICES *services,
                                  const struct short_verdict *verdict);

EFI_STATUS verdict_variable_delete(EFI_RUNTIME_SERVICES *services);

#define LASTING_VARIABLE \
    (EFI_VARIABLE_NON_VOLATILE | EFI_VARIABLE_BOOTSERVICE_ACCESS | EFI_VARIABLE_RUNTIME_ACCESS)
