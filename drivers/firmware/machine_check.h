/* The machine-check banks, which keep hardware errors over a warm reset and tell of new ones. */
#pragma once

#include "kernel/lib/base.h"

/* Logs each error in the calling CPU's banks as a finding, and clears it. */
void machine_check_poll(bool after_wake);

/* Whether a poll has found any bank to read. */
bool machine_check_has_banks(void);
