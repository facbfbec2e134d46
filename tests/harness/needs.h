#pragma once

/* NULL if the machine has everything in `needs` (enum need); else the reason for a SKIP. */
const char *unmet_need(unsigned needs);
