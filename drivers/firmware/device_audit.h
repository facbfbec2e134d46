/* Compares the PCI functions that are present after a wake with those of the boot. It only reads.
 */
#pragma once

void device_audit_begin(void);

/* A function that has gone, come or become another is a finding, when that first shows. */
void device_audit_judge(void);

/* Of the boot's functions, at the latest wake. One behind a bridge that lost its buses is not. */
struct device_coverage {
    unsigned compared, unreached;
};

struct device_coverage device_audit_coverage(void);
