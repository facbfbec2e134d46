/*
 * At wake, firmware asks the TPM for the state that it saved. If it saved none, some firmware
 * resets the machine.
 */
#pragma once

/* Finds a TPM, and has it save its state before every sleep and shut down at the end. Needs the
 * AML. */
void tpm_init(void);
