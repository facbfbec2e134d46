/* The code of each phase on port 0x80, for a POST card or a board's own display. */
#pragma once

/* Writes the code of PHASE_BOOT, and from then on that of every phase. */
void post_codes_init(void);
