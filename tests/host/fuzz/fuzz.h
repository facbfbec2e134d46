/* A fuzz target aborts when a property does not hold. `make fuzz` and the unit tests both feed it.
 */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
