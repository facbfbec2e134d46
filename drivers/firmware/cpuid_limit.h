/* "Limit CPUID" in firmware's set-up hides the leaves above 2, and Intel PT with them. */
#pragma once

/* On the boot CPU, before anything reads those leaves. The others copy it, and a wake restores it.
 */
void cpuid_limit_clear(void);

/* Once there is a log. */
void cpuid_limit_report(void);
