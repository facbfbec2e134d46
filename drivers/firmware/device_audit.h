/* Compares the PCI functions present after a wake with those of the boot. It only reads. */
#pragma once

#include <stdbool.h>

void device_audit_begin(void);

/* A function that has gone, come or become another is a finding, when that first shows. */
void device_audit_judge(void);

/* While set, a wake looks for a new root bus under one number only, the next in turn. */
void device_audit_set_brief(bool brief);

/* Of the boot's functions, at the latest wake. One behind a bridge that lost its buses is not. */
struct device_coverage {
    unsigned compared, unreached;
};

struct device_coverage device_audit_coverage(void);
