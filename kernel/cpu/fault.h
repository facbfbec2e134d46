/* Faults that are expected. try.asm holds the instructions that may raise them. */
#pragma once

#include "kernel/lib/base.h"

/* An exception as a value: vector and error code, so that one fault cannot pass for another. */
typedef uint64_t fault_t;
#define NO_FAULT UINT64_C(0)
#define FAULT(vector, error_code) (BIT(63) | (uint64_t)(vector) << 32 | (uint32_t)(error_code))
#define FAULT_GP FAULT(13, 0)

/* Reads eight bytes from an address that may be bad. */
fault_t try_peek(uintptr_t address, uint64_t *value);
