/* The machine-check banks, which keep hardware errors over a warm reset and tell of new ones. */
#pragma once

/* Logs each error in the calling CPU's banks as a finding, and clears it. Returns how many. */
unsigned machine_check_poll(unsigned cpu, const char *when);
