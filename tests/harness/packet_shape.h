#pragma once

#include "kernel/lib/base.h"

/*
 * Whether these bytes read as a piece of a PT packet stream, cut anywhere at both ends. It only
 * decides between FAIL and ERROR for damaged memory: neither answer can lead to a PASS.
 */
bool looks_like_trace(const uint8_t *bytes, size_t size);
