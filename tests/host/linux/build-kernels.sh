#!/bin/sh
# Usage: build-kernels.sh TARBALL FOLDER
# Builds the smallest Linux that `ptwake linux` can judge, once for each form of pt-fix.inc, as
# FOLDER/fixed and FOLDER/no-restart. The source stays in FOLDER/source, so a second run is quick.
set -eu

fix=$(realpath "$(dirname "$0")/pt-fix.inc")
options='64BIT SMP PRINTK TTY SERIAL_8250 SERIAL_8250_CONSOLE BLK_DEV_INITRD BINFMT_ELF SYSFS
    ACPI SUSPEND PERF_EVENTS CPU_SUP_INTEL HIGH_RES_TIMERS PROCESSOR_SELECT KERNEL_GZIP'
driver=arch/x86/events/intel/pt.c

if [ ! -e "$2/source/.config" ]; then
    mkdir -p "$2/source"
    tar -xf "$1" -C "$2/source" --strip-components=1
    echo '#include "pt-fix.inc"' >>"$2/source/$driver"
    # With no PCI, ACPI gives up when it asks for a handler of PCI's configuration space.
    sed -i 's/SPACE_PCI_CONFIG,$/SPACE_SYSTEM_IO,/' "$2/source/drivers/acpi/acpica/evhandler.c"
    # shellcheck disable=SC2086 # a list of words
    printf 'CONFIG_%s=y\n' $options EXPERT CC_OPTIMIZE_FOR_SIZE UNWINDER_GUESS >"$2/source/options"
    make -s -C "$2/source" KCONFIG_ALLCONFIG=options allnoconfig
fi

cd "$2/source"
for form in no-restart:0 fixed:1; do
    { echo "#define FIX_RESTARTS ${form#*:}" && cat "$fix"; } >"$(dirname $driver)/pt-fix.inc"
    make -s -j"$(nproc)" bzImage
    cp arch/x86/boot/bzImage "../${form%:*}"
done
