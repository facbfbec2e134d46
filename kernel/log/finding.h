/*
 * Findings: what firmware or the board did that is worth knowing, and is no failure of the subject
 * under test. Each is logged as a sentence for people, and as data for the host.
 */
#pragma once

#include "kernel/lib/cpu_list.h"
#include "kernel/options/words.h"

/* Worst first. */
/* clang-format off */
#define FINDING_KINDS(X) X(FINDING_LOCK, "lock") X(FINDING_SMRR, "smrr") \
    X(FINDING_MEMORY, "memory") X(FINDING_MICROCODE, "microcode") X(FINDING_CPUID, "cpuid") \
    X(FINDING_MTRR, "mtrr") X(FINDING_POWER, "power") X(FINDING_MSR, "msr") \
    X(FINDING_DEVICES, "devices") X(FINDING_MEMORY_MAP, "memory-map") X(FINDING_CLOCK, "clock") \
    X(FINDING_MACHINE_CHECK, "machine-check") X(FINDING_TRACE_REGISTERS, "trace-registers") \
    X(FINDING_WAKE, "wake") X(FINDING_SLOW, "slow") X(FINDING_ACPI, "acpi") X(FINDING_OTHER, "other")
enum finding_kind { FINDING_KINDS(AS_ENUM) FINDING_KIND_COUNT };
/* clang-format on */

enum { FINDING_TEXT_MAX = 256, FINDING_BYTES_MAX = 32 };

/* All but the kind and the subject are optional. */
struct finding {
    enum finding_kind kind;
    const char *subject; /* one word that stays the same from run to run, such as "msr:0x3a" */
    const struct cpu_set *cpus;
    bool has_values;
    uint64_t before, after;
    uint64_t amount; /* where more is worse, such as milliseconds late */
    struct {
        uint64_t start, size;
        const char *type;     /* in firmware's memory map, as one word */
        const uint8_t *bytes; /* what is there now; up to FINDING_BYTES_MAX are logged */
    } memory;
};

void finding_report(const struct finding *finding, const char *format, ...) PRINTF_LIKE(2);

/* For a finding that has only a kind and a subject. */
#define FINDING(kind_, subject_, ...) \
    finding_report(&(struct finding){.kind = (kind_), .subject = (subject_)}, __VA_ARGS__)

/* Logs how many were only counted since the last call, as they are under timings=summary. */
void finding_log_repeats(void);

/* What the run looks at, and what it cannot. `subjects` are apart by commas. */
void finding_log_checked(enum finding_kind kind, const char *subjects);
void finding_log_unchecked(enum finding_kind kind, const char *subjects);

/* Goes into later findings. NULL and 0 stand for none. */
void finding_set_test(const char *name);
void finding_set_cycle(uint64_t cycle);

/* How many of a kind the run has had, and the sentence of the latest. */
uint64_t finding_count(enum finding_kind kind);
const char *finding_latest(enum finding_kind kind);
uint64_t finding_total(void);

/* The latest sentence of each of the three worst kinds, from rank 0 on; then NULL. */
const char *finding_worst(unsigned rank);

const char *finding_kind_name(enum finding_kind kind);
