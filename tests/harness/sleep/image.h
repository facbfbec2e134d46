/* What the states that go through an image and a new boot have in common. */
#pragma once

#include "kernel/mm/memory_map.h"
#include "tests/harness/sleep/engine.h"

/* What the engine and the subject take after the image's room was set aside. */
#define IMAGE_GROWTH_BYTES (6 * MIB)

/* The watched free RAM, which no image holds. */
struct memory_map *pages_to_leave_out(const struct watch *watch);

/* Fills the watched memory again, before anything can trace. The rest must have come back whole. */
void refill_after_boot(struct cycle *cycle);
