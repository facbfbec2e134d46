/* Tells scripts what the emulator offers, from the tables that the plugin itself uses. */
#include <stdio.h>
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

static int print_qemu_cpu(const char *name)
{
    const struct ptemu_profile *profile = ptemu_profile_find(name);

    if (!profile) {
        fprintf(stderr, "ptemu-catalog: unknown cpu '%s'; `ptemu-catalog cpus` lists them\n", name);
        return EXIT_USAGE;
    }
    printf("qemu64,vendor=GenuineIntel,family=6,model=%u,stepping=%u,level=%u,model-id=ptemu-%s,"
           "%s\n",
           profile->model, profile->stepping, profile->max_leaf, profile->name, features);
    return 0;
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
    if (argc == 3 && strcmp(argv[1], "qemu-cpu") == 0)
        return print_qemu_cpu(argv[2]);
    fputs("usage: ptemu-catalog cpus | faults | qemu-cpu PROFILE\n", stderr);
    return EXIT_USAGE;
}
