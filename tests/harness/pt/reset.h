#pragma once

/* Stops the calling CPU's trace, and clears every trace MSR that it has, as a reset does. */
void trace_msrs_reset(void);
