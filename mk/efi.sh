#!/bin/bash
# Usage: efi.sh SHARED-OBJECT EFI-FILE
# Turns a gnu-efi program into a PE file that is marked NX-compatible, which objcopy cannot do.
set -euo pipefail
object=$1 file=$2

pe_header_pointer=60
characteristics_offset=94 # DllCharacteristics, from the PE signature

objcopy -j .text -j .data -j .dynamic -j .dynsym -j .rela -j .reloc -j .sbat --strip-all \
    --target efi-app-x86_64 "$object" "$file"
pe_header=$(od --address-radix=n --format=u4 --skip-bytes=$pe_header_pointer --read-bytes=4 "$file")
printf '\x00\x01' |
    dd of="$file" bs=1 seek=$((pe_header + characteristics_offset)) conv=notrunc status=none
