/* The words that options take. One list makes both an enum and the words that the parser knows. */
#pragma once

#define AS_ENUM(id, ...) id,
#define AS_WORD(id, word, ...) word "|"

/* clang-format off */
#define OFF_ON(X) X(false, "off") X(true, "on")
#define NO_YES(X) X(false, "no") X(true, "yes")

#define MODE_WORDS(X) X(MODE_ANY, "any") X(MODE_OFF, "off") \
    X(MODE_SNAPSHOT_SINGLE, "snapshot-single") X(MODE_SNAPSHOT_TOPA, "snapshot-topa") \
    X(MODE_NORMAL_TOPA, "normal-topa")
enum soak_mode { MODE_WORDS(AS_ENUM) };

#define REGION_SIZE_WORDS(X) X(REGION_ANY, "any") X(REGION_4K, "4k") X(REGION_8K, "8k") \
    X(REGION_16K, "16k") X(REGION_32K, "32k")
enum region_size { REGION_SIZE_WORDS(AS_ENUM) };

#define SCAN_WORDS(X) X(SCAN_LOW, "low") X(SCAN_ALL, "all") X(SCAN_AUTO, "auto")
enum scan { SCAN_WORDS(AS_ENUM) };

#define STATE_WORDS(X) X(STATE_S3, "s3") X(STATE_S4, "s4") X(STATE_AUTO, "auto")
enum state_choice { STATE_WORDS(AS_ENUM) };

#define TIMINGS_WORDS(X) X(TIMINGS_ALL, "all") X(TIMINGS_SUMMARY, "summary")
enum timings { TIMINGS_WORDS(AS_ENUM) };

#define DRIVES_WORDS(X) X(DRIVES_RUNNING, "running") X(DRIVES_STOP, "stop")
enum drives { DRIVES_WORDS(AS_ENUM) };

#define END_WORDS(X) X(END_POWEROFF, "poweroff") X(END_REBOOT, "reboot") X(END_HALT, "halt") \
    X(END_AUTO, "auto")
enum end { END_WORDS(AS_ENUM) };

#define ONFAIL_WORDS(X) X(ONFAIL_CONTINUE, "continue") X(ONFAIL_HALT, "halt")
enum onfail { ONFAIL_WORDS(AS_ENUM) };

#define ONHANG_WORDS(X) X(ONHANG_STOP, "stop") X(ONHANG_CONTINUE, "continue")
enum onhang { ONHANG_WORDS(AS_ENUM) };

#define RECORD_WORDS(X) X(RECORD_ON, "on") X(RECORD_RAM, "ram") X(RECORD_OFF, "off")
enum record_choice { RECORD_WORDS(AS_ENUM) };

#define APIC_WORDS(X) X(APIC_KEEP, "keep") X(APIC_X2APIC, "x2apic")
enum apic_choice { APIC_WORDS(AS_ENUM) };

#define EVENTS_WORDS(X) X(SOFTWARE_WAIT, "wait") X(SOFTWARE_CONTEXT_SWITCHES, "context-switches") \
    X(SOFTWARE_PAGE_FAULTS, "page-faults") X(SOFTWARE_CPU_MIGRATIONS, "cpu-migrations")
enum software_event { EVENTS_WORDS(AS_ENUM) SOFTWARE_EVENTS };

#define DISABLE_WORDS(X) X(FEATURE_TPM, "tpm") X(FEATURE_EC, "ec") X(FEATURE_GPE, "gpe") \
    X(FEATURE_HPET, "hpet") X(FEATURE_WDAT, "wdat") X(FEATURE_TCO, "tco") \
    X(FEATURE_DMA_STOP, "dma-stop") X(FEATURE_MCA, "mca") X(FEATURE_MSR_AUDIT, "msr-audit") \
    X(FEATURE_POST, "post") X(FEATURE_USB, "usb") X(FEATURE_BUTTON, "button") \
    X(FEATURE_DRIVES, "drives") X(FEATURE_MTRR, "mtrr") X(FEATURE_CHIPSET, "chipset") \
    X(FEATURE_CPUID_LIMIT, "cpuid-limit") X(FEATURE_LOW_PAGES, "low-pages") \
    X(FEATURE_CALL_DEADLINE, "call-deadline") X(FEATURE_FPDT, "fpdt") X(FEATURE_COUNTER, "counter") \
    X(FEATURE_IOMMU, "iommu") X(FEATURE_LPS0, "lps0")
enum feature { DISABLE_WORDS(AS_ENUM) };

#define ALARM_WORDS(X) X(ALARM_AUTO, "auto") X(ALARM_RTC, "rtc") X(ALARM_TAD, "tad")
enum alarm_choice { ALARM_WORDS(AS_ENUM) };

#define PTS_WORDS(X) X(PTS_STRICT, "strict") X(PTS_LENIENT, "lenient")
enum pts_choice { PTS_WORDS(AS_ENUM) };

#define ERRATA_WORDS(X) X(ERRATA_KNOWN, "known") X(ERRATA_NONE, "none")
enum errata_choice { ERRATA_WORDS(AS_ENUM) };
