/*
 * Makes a stray trace harmless and visible.
 *
 * With base 0 a single range lands on page 0, which is saved. In ToPA mode the CPU takes page 0
 * for a table, and what it finds there decides between wild writes and a silent error; so it is
 * filled with entries that lead to the decoy. Firmware needs its own page 0 in a sleep and may
 * need it for AML, so containment lasts only until the trace is known to go to the right place.
 */
#pragma once

#include "tests/harness/pt/registers.h"

struct containment {
    struct watch *watch;
    bool topa; /* the output mode of the trace to contain */
    bool active;
    phys_t decoy_table;
};

/* Allocates from the watch. False if memory is short. */
bool containment_init(struct containment *containment, struct watch *watch, bool topa);

/* Check memory before either call, since both replace what the watch expects of page 0. */
void containment_begin(struct containment *containment);
void containment_end(struct containment *containment);

/*
 * For output registers that do not lead to the trace buffer; TraceEn must be clear. Those that
 * keep within page 0 are left alone, and any others are pointed at the decoy.
 */
void containment_divert(struct containment *containment);
