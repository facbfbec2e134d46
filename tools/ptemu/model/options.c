#include "tools/ptemu/model/options.h"

#include <stdlib.h>
#include <string.h>

#include "tools/ptemu/model/describe.h"

const struct ptemu_fault_info ptemu_faults[PTEMU_FAULT_COUNT] = {
    [PTEMU_IGNORE_BASE_WRITE] = {"ignore-base-write",
                                 "from the first wake on, writes to OUTPUT_BASE are dropped"},
    [PTEMU_STALE_OFFSET] = {"stale-offset", "from the first wake on, writes to OUTPUT_MASK_PTRS "
                                            "leave the offset as it was"},
    [PTEMU_OVERRUN] = {"overrun", "24 bytes are written past the end of each region that fills"},
    [PTEMU_WILD_WRITE] = {"wild-write", "after each wake, 24 trace bytes land at 0x8000a40"},
    [PTEMU_IGNORE_STOP] = {"ignore-stop", "STOP in a ToPA entry has no effect"},
    [PTEMU_LOST_PMI] = {"lost-pmi", "INT in a ToPA entry sets the status bit, but no PMI comes"},
    [PTEMU_NO_GP] = {"no-gp", "MSR accesses that must raise #GP are ignored instead"},
    [PTEMU_DROP_PACKETS] = {"drop-packets", "every 7th TNT or TIP packet is lost, with no OVF"},
    [PTEMU_SILENT_ERROR] = {"silent-error", "an operational error does not set STATUS.Error"},
    [PTEMU_IGNORE_FILTERS] = {"ignore-filters", "every filter, BranchEn and DisRETC are ignored"},
    [PTEMU_STUCK_BITS] = {"stuck-bits", "a few bits of each MSR cannot be written or read as 1"},
    [PTEMU_BAD_TIMING] = {"bad-timing", "TSC, CBR and CYC are wrong; TMA and MTC are missing"},
    [PTEMU_LOST_PSB] = {"lost-psb", "no periodic PSB comes, and PacketByteCnt reads 0"},
    [PTEMU_WRONG_IP] = {"wrong-ip", "the payloads of FUP, TIP.PGE, PIP and PTW are wrong"},
    [PTEMU_BAD_CPUID] = {"bad-cpuid", "CPUID announces 5 address ranges"},
    [PTEMU_SHARED_MSRS] = {"shared-msrs", "a write to OUTPUT_BASE reaches every CPU not tracing"},
    [PTEMU_LATE_FLUSH] = {"late-flush", "24 more bytes are written after TraceEn is cleared"},
    [PTEMU_SKL014_ANYWHERE] = {"skl014",
                               "a direct branch out of a filter range leaves a TIP.PGD with no IP"},
    [PTEMU_IDLE_LOSES_STATE] = {"idle-loses-state", "C6 and deeper C-states reset the trace MSRs"},
    [PTEMU_TSC_RESTART] = {"tsc-restart", "the TSC counts from 0 after each wake, as on many PCs"},
    [PTEMU_KEEP_STATE] = {"keep-state", "S3 does not reset the trace MSRs"},
    [PTEMU_GARBAGE_AFTER_WAKE] = {"garbage-after-wake",
                                  "the MSRs wake with arbitrary values, TraceEn clear"},
    [PTEMU_FIRMWARE_TRACING] = {"firmware-tracing",
                                "firmware leaves its own trace running at boot and at wake"},
    [PTEMU_FIRMWARE_SCRIBBLE] = {"firmware-scribble",
                                 "firmware changes 48 bytes at 0x7c00 during each sleep"},
    [PTEMU_FIRMWARE_COUNTER] = {"firmware-counter",
                                "firmware leaves counter 0 running at boot and at wake"},
    [PTEMU_IDLE_DEMOTED] = {"idle-demoted", "MWAIT reaches only C1, whatever its hint"},
};

/* The text after `name=`, or NULL if the word sets something else. */
static const char *value_of(const char *word, const char *name)
{
    size_t length = strlen(name);

    return strncmp(word, name, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

static bool choose_cpu(struct ptemu_options *options, const char *name, FILE *errors)
{
    options->profile = ptemu_profile_find(name);
    if (options->profile)
        return true;
    fprintf(errors, "ptemu: unknown cpu '%s'; choose from:", name);
    for (const struct ptemu_profile *profile = ptemu_profiles; profile->name; profile++)
        fprintf(errors, " %s", profile->name);
    fputc('\n', errors);
    return false;
}

static bool add_fault(struct ptemu_options *options, const char *name, FILE *errors)
{
    for (unsigned fault = 0; fault < PTEMU_FAULT_COUNT; fault++) {
        if (strcmp(ptemu_faults[fault].name, name) == 0) {
            options->faults |= 1U << fault;
            return true;
        }
    }
    fprintf(errors, "ptemu: unknown fault '%s'; choose from:", name);
    for (unsigned fault = 0; fault < PTEMU_FAULT_COUNT; fault++)
        fprintf(errors, " %s", ptemu_faults[fault].name);
    fputc('\n', errors);
    return false;
}

static bool choose_slack(struct ptemu_options *options, const char *amount)
{
    options->overflows = strcmp(amount, "on") == 0;
    options->slack = options->overflows || strcmp(amount, "lossless") == 0;
    return options->slack || strcmp(amount, "off") == 0;
}

static bool choose_step(struct ptemu_options *options, const char *bytes)
{
    char *end;
    unsigned long step = strtoul(bytes, &end, 10);

    options->step = step;
    return !*end && step <= PTEMU_MAX_STEP && __builtin_popcountl(step) == 1;
}

static bool choose_log(struct ptemu_options *options, const char *path)
{
    options->log_path = path;
    return *path;
}

static bool choose_order(struct ptemu_options *options, const char *digits)
{
    options->order = digits;
    for (const char *digit = digits; *digit; digit++)
        if (*digit < '0' || *digit >= '0' + (int)options->kinds)
            return false;
    return *digits;
}

static bool set_flag(bool *flag, const char *state)
{
    *flag = strcmp(state, "on") == 0;
    return *flag || strcmp(state, "off") == 0;
}

static bool choose_after_s4(struct ptemu_options *options, const char *state)
{
    return set_flag(&options->after_s4, state);
}

static bool choose_counter(struct ptemu_options *options, const char *state)
{
    return set_flag(&options->counter, state);
}

static bool choose_c_states(struct ptemu_options *options, const char *state)
{
    return set_flag(&options->c_states, state);
}

static const struct {
    const char *name, *form;
    bool (*take)(struct ptemu_options *options, const char *value);
} settings[] = {
    {"slack", "on|lossless|off", choose_slack},
    {"step", "1|2|4|...|256", choose_step},
    {"counter", "on|off", choose_counter},
    {"c-states", "on|off", choose_c_states},
    {"log", "PATH", choose_log},
    {"after-s4", "on|off", choose_after_s4},
    {"core", "SIGNATURE", ptemu_describe_core},
    {"leaf", "LEAF:SUBLEAF:EAX:EBX:ECX:EDX", ptemu_describe_leaf},
    {"msr", "MSR:RESET:IGNORED:FAULTS", ptemu_describe_msr},
    {"cores", "DIGITS", choose_order},
};

static bool parse_word(struct ptemu_options *options, const char *word, FILE *errors)
{
    const char *cpu = value_of(word, "cpu"), *fault = value_of(word, "fault");

    if (cpu)
        return choose_cpu(options, cpu, errors);
    if (fault)
        return add_fault(options, fault, errors);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *value = value_of(word, settings[i].name);

        if (value && settings[i].take(options, value))
            return true;
    }
    fprintf(errors, "ptemu: bad option '%s'; use cpu=PROFILE, fault=NAME", word);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        fprintf(errors, ", %s=%s", settings[i].name, settings[i].form);
    fputc('\n', errors);
    return false;
}

static bool complete_cores(struct ptemu_options *options, FILE *errors)
{
    static const struct ptemu_profile unlisted = {.name = "unlisted"};

    if (options->described)
        options->profile = ptemu_profile_of(options->cores[0].signature) ?: &unlisted;
    else
        options->kinds = ptemu_profile_cores(options->profile, options->cores);
    for (unsigned kind = 0; kind < options->kinds; kind++) {
        struct ptemu_core *core = &options->cores[kind];

        if (options->step)
            ptemu_core_set_offset_step(core, options->step);
        if (!options->described && options->slack && options->profile->errata & PTEMU_SKL141)
            core->msrs[ptemu_msr_index(MSR_RTIT_CR3_MATCH)].faults |= BITS(11, 5);

        const char *problem = ptemu_describe_problem(core);

        if (problem) {
            fprintf(errors, "ptemu: cannot be core %u: %s\n", kind, problem);
            return false;
        }
    }
    return true;
}

bool ptemu_options_parse(struct ptemu_options *options, int count, char *const *words, FILE *errors)
{
    *options = (struct ptemu_options){.profile = ptemu_profile_find(PTEMU_DEFAULT_PROFILE)};
    for (int i = 0; i < count; i++)
        if (!parse_word(options, words[i], errors))
            return false;
    if (options->faults & BIT(PTEMU_FIRMWARE_COUNTER))
        options->counter = true;
    if (options->faults & (BIT(PTEMU_IDLE_LOSES_STATE) | BIT(PTEMU_IDLE_DEMOTED)))
        options->c_states = true;
    return complete_cores(options, errors);
}

/* In a machine of another size than `order`, the kinds take turns, so that a small one has each. */
const struct ptemu_core *ptemu_options_core(const struct ptemu_options *options, unsigned index,
                                            unsigned cpus)
{
    if (options->order && strlen(options->order) == cpus)
        return &options->cores[options->order[index] - '0'];
    return &options->cores[index % options->kinds];
}

unsigned ptemu_options_max_leaf(const struct ptemu_options *options)
{
    if (options->cores[0].hybrid)
        return LEAF_HYBRID;
    return ptemu_features(&options->cores[0]) & HAS_MTC ? LEAF_CRYSTAL : LEAF_PT;
}
