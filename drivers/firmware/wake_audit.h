/* What the machine shows of firmware's work and of hardware errors, at boot and after every wake.
 */
#pragma once

struct wake_audit {
    unsigned registers_changed; /* from their values at boot, over all CPUs and the chipset */
};

/* Before the other CPUs start. */
void wake_audit_init(void);

/* For the latest wake, once the sleep has returned. Each change is also logged as a finding. */
struct wake_audit last_wake_audit(void);
