/*
 * The machine's own drives, which lose their power in every sleep. They are told first, as an
 * operating system would tell them. No command that reads or writes their data is ever sent.
 */
#pragma once

/* Finds and names them. They are then stopped before each sleep, and at the end of the run. */
void drives_init(void);
