/* The words of table.h, in their order. docs/firmware.md says what each does. */
#pragma once

#include "kernel/options/options.h"

enum feature {
    FEATURE_TPM,
    FEATURE_EC,
    FEATURE_GPE,
    FEATURE_HPET,
    FEATURE_WDAT,
    FEATURE_TCO,
    FEATURE_DMA_STOP,
    FEATURE_MCA,
    FEATURE_MSR_AUDIT,
    FEATURE_POST,
};
enum { ALARM_AUTO, ALARM_RTC, ALARM_TAD };
enum { PTS_STRICT, PTS_LENIENT };

static inline bool feature_on(enum feature feature)
{
    return !(options.disable & BIT(feature));
}
