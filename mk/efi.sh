#!/bin/bash
# Usage: efi.sh SHARED-OBJECT EFI-FILE
# Turns a gnu-efi program into a PE file that is marked NX-compatible, which objcopy cannot do.
set -euo pipefail
object=$1 file=$2

kept=(.text .rodata .data .dynamic .dynsym .rela .reloc .sbat)
unused='\.(hash|gnu\.hash|dynstr|eh_frame.*|note\..*)' # Only ELF's loader and unwinder read these.
pe_header_pointer=60
characteristics_offset=94 # DllCharacteristics, from the PE signature

loaded_sections() {
    LC_ALL=C objdump --wide --section-headers "$1" | awk '/ALLOC/ && $3 !~ /^0+$/ { print $2 }' | sort
}

objcopy "${kept[@]/#/--only-section=}" --strip-all --target efi-app-x86_64 "$object" "$file"
# A new release of gnu-efi may add a section, and a program without it would not boot.
before=$(loaded_sections "$object")
after=$(loaded_sections "$file")
if lost=$(comm -23 <(echo "$before") <(echo "$after") | grep -Evx "$unused"); then
    rm "$file"
    echo "$file would lose ${lost//$'\n'/ } of $object: add that to the list in $0." >&2
    exit 1
fi
pe_header=$(od --address-radix=n --format=u4 --skip-bytes=$pe_header_pointer --read-bytes=4 "$file")
printf '\x00\x01' |
    dd of="$file" bs=1 seek=$((pe_header + characteristics_offset)) conv=notrunc status=none
