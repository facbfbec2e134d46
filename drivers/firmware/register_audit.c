#include "drivers/firmware/register_audit.h"

#include "drivers/firmware/mtrr.h"
#include "drivers/firmware/registers.h"
#include "drivers/pci/chipset.h"
#include "kernel/cpu/msr.h"
#include "kernel/cpu/saved_state.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "kernel/options/lists.h"
#include "kernel/power/sleep_log.h"

enum { LEAF_CORE_TYPE = 0x1a };

/* One register on one CPU. The boot CPU's hold the chipset's too. */
struct reading {
    uint64_t at_boot, latest, reported;
    bool exists, is_lost, reported_lost; /* it answered at boot; it does not now */
};

struct cpu_readings {
    uint64_t model; /* 0 until the CPU has started */
    bool mtrrs_restored;
    struct reading of[REGISTER_ROWS_MAX];
};

static PER_CPU struct cpu_readings readings;
static struct register_row rows[REGISTER_ROWS_MAX];
static size_t row_count;
static unsigned traits;

static struct cpu_readings *readings_of(unsigned cpu)
{
    return per_cpu_ptr(&readings, cpu_at(cpu));
}

static bool is_read_late(const struct register_row *row)
{
    return row->kind == FINDING_POWER || row->kind == FINDING_MSR;
}

/* What wrmsr= writes is ptwake's doing, and says nothing of firmware. */
static bool is_ours(const struct register_row *row)
{
    return row->space == SPACE_MSR && msr_is_written(row->address);
}

void register_audit_init(void)
{
    traits = registers_traits();
    row_count = registers_list(rows, traits);
}

void register_audit_begin(void)
{
    struct cpu_readings *own = this_cpu_ptr(&readings);

    own->model = (uint64_t)cpuid(LEAF_CORE_TYPE, 0).eax << 32 | cpuid(1, 0).eax;
    for (size_t i = 0; i < row_count; i++) {
        struct reading *reading = &own->of[i];

        reading->exists = (register_is_per_cpu(&rows[i]) || this_cpu()->index == 0) &&
                          !is_ours(&rows[i]) && register_read(&rows[i], &reading->at_boot);
        reading->latest = reading->reported = reading->at_boot;
    }
}

static void read_again(bool late)
{
    struct cpu_readings *own = this_cpu_ptr(&readings);

    for (size_t i = 0; i < row_count; i++) {
        struct reading *reading = &own->of[i];

        if (!reading->exists || is_read_late(&rows[i]) != late)
            continue;
        reading->is_lost = !register_read(&rows[i], &reading->latest);
        /* On the boot CPU the kernel has restored some MSRs, and kept what firmware left. */
        if (rows[i].space == SPACE_MSR && this_cpu()->index == 0 &&
            cpu_msr_at_wake(rows[i].address, &reading->latest))
            reading->latest &= rows[i].mask;
    }
}

static void read_late(void *context)
{
    (void)context;
    read_again(true);
}

static void restore_mtrrs(void)
{
    struct cpu_readings *own = this_cpu_ptr(&readings);
    struct mtrr_value lost[REGISTER_ROWS_MAX];
    size_t count = 0;

    for (size_t i = 0; i < row_count; i++)
        if (rows[i].kind == FINDING_MTRR && own->of[i].latest != own->of[i].at_boot)
            lost[count++] = (struct mtrr_value){rows[i].address, own->of[i].at_boot};
    own->mtrrs_restored = count && mtrr_write(lost, count);
}

void register_audit_at_wake(void)
{
    read_again(false);
    if (feature_on(FEATURE_MTRR))
        restore_mtrrs();
}

/* One finding for all the CPUs that show the same. `whose` is empty for the chipset. */
struct group {
    struct cpu_set cpus;
    char subject[32], whose[128];
};

static void name_group(struct group *group, const struct register_row *row, unsigned members)
{
    struct text subject = text_in(group->subject, sizeof(group->subject));
    struct text whose = text_in(group->whose, sizeof(group->whose));

    register_subject(row, &subject);
    if (!register_is_per_cpu(row))
        return;
    text_add(&whose, members == 1 ? "cpu " : "cpus ");
    cpu_set_format(&group->cpus, &whose);
    text_add(&whose, ": ");
}

/* Where the MTRRs are switched off as a whole, one finding says so for all of them. */
static bool is_moot(unsigned cpu, size_t index, bool at_boot)
{
    for (size_t i = 0; rows[index].kind == FINDING_MTRR && i < index; i++) {
        const struct reading *reading = &readings_of(cpu)->of[i];

        if (rows[i].kind == FINDING_MTRR && rows[i].address == MTRR_DEFAULT_TYPE)
            return !((at_boot ? reading->at_boot : reading->latest) & MTRR_ENABLE);
    }
    return false;
}

static bool is_news(const struct reading *reading)
{
    return (reading->latest != reading->reported || reading->is_lost != reading->reported_lost) &&
           (reading->latest != reading->at_boot || reading->is_lost);
}

static void mark_reported(struct reading *reading)
{
    reading->reported = reading->latest;
    reading->reported_lost = reading->is_lost;
}

static void report_change(size_t index, struct reading seen)
{
    const struct register_row *row = &rows[index];
    bool opened = seen.at_boot & ~seen.latest & row->lock;
    struct group group = {0};
    unsigned members = 0;

    for_each_cpu (cpu) {
        struct reading *other = &readings_of(cpu)->of[index];

        if (is_news(other) && other->at_boot == seen.at_boot && other->latest == seen.latest &&
            other->is_lost == seen.is_lost) {
            cpu_set_add(&group.cpus, cpu);
            members++;
            mark_reported(other);
        }
    }
    name_group(&group, row, members);

    struct finding finding = {.kind = opened && !seen.is_lost ? FINDING_LOCK : row->kind,
                              .subject = group.subject,
                              .cpus = register_is_per_cpu(row) ? &group.cpus : NULL,
                              .has_values = !seen.is_lost,
                              .before = seen.at_boot,
                              .after = seen.latest};

    /* Giving a PCI device its address again is an operating system's work, so this blames nobody.
     */
    if (seen.is_lost && !register_is_per_cpu(row)) {
        finding.kind = FINDING_OTHER;
        finding_log_unchecked(row->kind, group.subject);
    }
    if (seen.is_lost)
        finding_report(&finding, "%s%s (%s) cannot be read after wake: %#lx at boot", group.whose,
                       row->name, group.subject, seen.at_boot);
    else
        finding_report(&finding, "%sfirmware %s %s (%s) after wake: %#lx at boot, now %#lx",
                       group.whose, opened ? "left the lock open in" : "changed", row->name,
                       group.subject, seen.at_boot, seen.latest);
}

/* The first CPU that this one must agree with at boot. Power settings may differ by core. */
static unsigned peer_of(unsigned cpu, enum finding_kind kind)
{
    if (kind != FINDING_MICROCODE && kind != FINDING_CPUID)
        return kind == FINDING_POWER || kind == FINDING_MSR ? cpu : 0;
    for_each_cpu (peer)
        if (readings_of(peer)->model == readings_of(cpu)->model)
            return peer;
    return cpu;
}

static void compare_cpus(size_t index)
{
    const struct register_row *row = &rows[index];
    const struct reading *odd = NULL, *usual = NULL;
    struct group group = {0};
    unsigned members = 0, reference = 0;

    for_each_cpu (cpu) {
        unsigned peer = peer_of(cpu, row->kind);
        const struct reading *own = &readings_of(cpu)->of[index];
        const struct reading *peers = &readings_of(peer)->of[index];

        if (!own->exists || !peers->exists || own->at_boot == peers->at_boot ||
            is_moot(cpu, index, true) || is_moot(peer, index, true))
            continue;
        cpu_set_add(&group.cpus, cpu);
        if (!members++) {
            odd = own;
            usual = peers;
            reference = peer;
        }
    }
    if (!members)
        return;
    name_group(&group, row, members);

    struct text subject = TEXT(64);

    text_add(&subject, "%s:between-cpus", group.subject);
    finding_report(&(struct finding){row->kind, subject.data, &group.cpus, true, usual->at_boot,
                                     odd->at_boot, .amount = 0},
                   "%s%s (%s) differs between CPUs at boot: %#lx, where cpu %u has %#lx",
                   group.whose, row->name, group.subject, odd->at_boot, reference, usual->at_boot);
}

/* As many lines as it takes. */
static void log_subjects(enum finding_kind kind, bool exist)
{
    void (*log)(enum finding_kind, const char *) =
        exist ? finding_log_checked : finding_log_unchecked;
    struct text list = TEXT(LOG_LINE_MAX);

    for (size_t i = 0; i < row_count; i++) {
        if (rows[i].kind != kind || readings_of(0)->of[i].exists != exist)
            continue;
        if (list.length > LOG_LINE_MAX / 2) {
            log(kind, list.data);
            list = text_in(list.data, list.capacity);
        }
        text_add(&list, "%s", list.length ? "," : "");
        register_subject(&rows[i], &list);
    }
    if (list.length)
        log(kind, list.data);
}

static void log_locks(void)
{
    struct text closed = TEXT(LOG_LINE_MAX), open = TEXT(LOG_LINE_MAX);

    for (size_t i = 0; i < row_count; i++) {
        const struct reading *reading = &readings_of(0)->of[i];
        struct text *list = reading->at_boot & rows[i].lock ? &closed : &open;

        if (reading->exists && rows[i].lock) {
            text_add(list, "%s", list->length ? "," : "");
            register_subject(&rows[i], list);
        }
    }
    log_note("locks: closed=%s open=%s", closed.data, open.data);
}

static void log_what_is_compared(void)
{
    for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        log_subjects(kind, true);
        log_subjects(kind, false);
    }
    if (!(traits & HOST_ANY))
        finding_log_unchecked(FINDING_LOCK, "host-bridge");
    if (!(traits & PCH_ANY))
        finding_log_unchecked(FINDING_LOCK, "chipset");
    log_locks();
}

static void log_restored_mtrrs(void)
{
    struct cpu_set cpus = {0};
    struct text list = TEXT(LOG_LINE_MAX);

    for_each_online_cpu (cpu)
        if (readings_of(cpu)->mtrrs_restored)
            cpu_set_add(&cpus, cpu);
    cpu_set_format(&cpus, &list);
    if (list.length && sleep_is_logged())
        log_note("mtrr: wrote the values of the boot back on cpus %s", list.data);
}

static bool has_judged;

unsigned register_audit_judge(void)
{
    unsigned changed = 0;

    smp_call_all(read_late, NULL);
    if (!has_judged)
        log_what_is_compared();
    for (size_t i = 0; i < row_count; i++) {
        if (!has_judged)
            compare_cpus(i);
        for_each_cpu (cpu) {
            struct reading *reading = &readings_of(cpu)->of[i];

            changed += reading->latest != reading->at_boot || reading->is_lost;
            if (is_news(reading) && !is_moot(cpu, i, false))
                report_change(i, *reading);
            mark_reported(reading);
        }
    }
    log_restored_mtrrs();
    has_judged = true;
    return changed;
}

struct audit_coverage register_audit_coverage(enum finding_kind kind)
{
    struct audit_coverage coverage = {.unknown_chipset = kind == FINDING_LOCK &&
                                                         !(traits & HOST_ANY && traits & PCH_ANY)};

    for (size_t i = 0; has_judged && i < row_count; i++) {
        const struct reading *reading = &readings_of(0)->of[i];

        if (rows[i].kind == kind)
            ++*(reading->exists && !reading->is_lost ? &coverage.compared : &coverage.unread);
        if (kind == FINDING_LOCK && reading->exists && rows[i].lock)
            ++*(reading->at_boot & rows[i].lock ? &coverage.locks_closed : &coverage.locks_open);
        coverage.locks_lost +=
            rows[i].kind == kind && reading->is_lost && reading->at_boot & rows[i].lock;
    }
    return coverage;
}
