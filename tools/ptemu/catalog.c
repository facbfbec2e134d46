/* Tells scripts what the emulator offers, from the tables that the plugin itself uses. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/ptemu/model/options.h"

enum { EXIT_USAGE = 2 };

/*
 * What all of these CPUs have and TCG does cheaply. The plugin adds Intel PT to CPUID itself.
 * check=off lets a QEMU without x2APIC leave it out in silence.
 */
static const char features[] =
    "svm=off,nx=on,syscall=on,rdtscp=on,pdpe1gb=on,x2apic=on,arat=on,ssse3=on,sse4.1=on,sse4.2=on,"
    "popcnt=on,movbe=on,rdrand=on,fsgsbase=on,smep=on,smap=on,check=off";

static void print_qemu_cpu(const struct ptemu_options *options)
{
    struct ptemu_identity cpu = ptemu_identify(options->cores[0].signature);

    printf("qemu64,vendor=GenuineIntel,family=%u,model=%u,stepping=%u,level=%u,phys-bits=%u,"
           "model-id=ptemu-%s,%s\n",
           cpu.family, cpu.model, cpu.stepping, ptemu_options_max_leaf(options),
           ptemu_physical_bits(&options->cores[0]), options->profile->name, features);
}

static void print_leaf(unsigned kind, uint32_t leaf, unsigned subleaf, struct ptemu_cpuid answer)
{
    printf("kind=%u leaf=0x%x subleaf=%u eax=0x%x ebx=0x%x ecx=0x%x edx=0x%x\n", kind, leaf,
           subleaf, answer.eax, answer.ebx, answer.ecx, answer.edx);
}

/* What probing each bit of a core's MSRs, other than TraceEn, would find. */
static void print_core(unsigned kind, const struct ptemu_core *core)
{
    print_leaf(kind, LEAF_BASIC, 0, (struct ptemu_cpuid){.eax = core->signature});
    print_leaf(kind, LEAF_PT, 0, core->pt[0]);
    print_leaf(kind, LEAF_PT, 1, core->pt[1]);
    print_leaf(kind, LEAF_HYBRID, 0, (struct ptemu_cpuid){.eax = core->hybrid});
    print_leaf(kind, LEAF_ADDRESS_SIZES, 0, (struct ptemu_cpuid){.eax = core->address_sizes});
    for (int i = 0; i < PTEMU_TRACE_MSRS; i++) {
        const struct ptemu_msr_bits *bits = &core->msrs[i];
        uint64_t untried = ptemu_trace_msrs[i] == MSR_RTIT_CTL ? CTL_TRACE_EN : 0;

        if (bits->exists)
            printf("kind=%u msr=0x%x reset=0x%" PRIx64 " kept=0x%" PRIx64 " ignored=0x%" PRIx64
                   " faults=0x%" PRIx64 "\n",
                   kind, ptemu_trace_msrs[i], bits->reset,
                   ~(bits->ignored | bits->faults | untried), bits->ignored, bits->faults);
    }
}

static void print_fingerprint(const struct ptemu_options *options)
{
    for (unsigned kind = 0; kind < options->kinds; kind++)
        print_core(kind, &options->cores[kind]);
}

/* `words` are the plugin's options, or the name of a profile alone. */
static int print_cpu(void (*print)(const struct ptemu_options *options), int count, char **words)
{
    struct ptemu_options options;

    if (!strchr(words[0], '=') && asprintf(&words[0], "cpu=%s", words[0]) < 0)
        return EXIT_FAILURE;
    if (!ptemu_options_parse(&options, count, words, stderr))
        return EXIT_USAGE;
    print(&options);
    return 0;
}

static void print_models(void)
{
    for (const struct ptemu_profile *profile = ptemu_profiles; profile->name; profile++)
        for (const uint8_t *model = profile->models; *model; model++)
            printf("0x%x\t%s\n", *model, profile->name);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "cpus") == 0) {
        for (const struct ptemu_profile *profile = ptemu_profiles; profile->name; profile++)
            printf("%s\t%s\n", profile->name, profile->description);
        return 0;
    }
    if (argc == 2 && strcmp(argv[1], "faults") == 0) {
        for (unsigned fault = 0; fault < PTEMU_FAULT_COUNT; fault++)
            printf("%s\t%s\n", ptemu_faults[fault].name, ptemu_faults[fault].description);
        return 0;
    }
    if (argc == 2 && strcmp(argv[1], "models") == 0) {
        print_models();
        return 0;
    }
    if (argc >= 3 && strcmp(argv[1], "qemu-cpu") == 0)
        return print_cpu(print_qemu_cpu, argc - 2, argv + 2);
    if (argc >= 3 && strcmp(argv[1], "fingerprint") == 0)
        return print_cpu(print_fingerprint, argc - 2, argv + 2);
    fputs("usage: ptemu-catalog cpus | faults | models | qemu-cpu CPU | fingerprint CPU\n"
          "CPU is a profile, or the plugin's options as separate words.\n",
          stderr);
    return EXIT_USAGE;
}
