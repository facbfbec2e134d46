#!/bin/bash
# Usage: notices.sh UNPACKED-LINUX
# Prints the notices of everything on the stick. DOC names the folder of the packages' licences.
set -euo pipefail
linux=$1
doc=${DOC:-/usr/share/doc}

section() {
    printf '\n======== %s ========\n\n' "$1"
}

section 'ptwake'
cat LICENSE

section 'ACPICA, in the kernel, under the BSD 3-clause licence'
grep -o 'Copyright (C).*' "$linux/include/acpi/acpi.h"
echo
sed -n '/^Redistribution and use/,$p' "$linux/LICENSES/preferred/BSD-3-Clause"

section 'The Spleen font, in the kernel'
cat "$doc/fonts-spleen/copyright"

section 'gnu-efi, in the UEFI loader'
cat "$doc/gnu-efi/copyright"

section 'GRUB, which boots the stick under BIOS'
cat <<END
This is the unmodified build "$(grub-mkimage --version)".
GRUB is free software under the GNU General Public License, version 3 or later.
Its source is Debian's source package grub2 of that version: run "apt-get source grub2",
or see https://sources.debian.org/src/grub2/ and https://www.gnu.org/software/grub/.

END
cat "$doc/grub-pc-bin/copyright" "$doc/../common-licenses/GPL-3"
