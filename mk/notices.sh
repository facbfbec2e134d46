#!/bin/bash
# Usage: notices.sh UNPACKED-LINUX
# Prints the notices of everything on the stick. DOC names the folder of the packages' licences,
# if it is not one of the usual two.
set -euo pipefail
linux=$1
folders=("${DOC:-/usr/share/doc}" "${DOC:-/usr/share/licenses}")

section() {
    printf '\n======== %s ========\n\n' "$1"
}

# licence PACKAGE...: prints the licence files of the first of these packages that has any.
licence() {
    local package folder files
    for package; do
        for folder in "${folders[@]}"; do
            mapfile -t files < <(find -L "$folder/$package" -maxdepth 1 -type f '(' -name copyright \
                -o -name 'COPYING*' -o -name 'LICEN[CS]E*' ')' 2>/dev/null | LC_ALL=C sort)
            [ ${#files[@]} = 0 ] || { cat "${files[@]}"; return; }
        done
    done
    echo "The image must carry the licence of $1, and none is in ${folders[0]}/$1: install the" \
        "package with its documents, or name the folder that holds $1/LICENSE in DOC." >&2
    return 1
}

section 'ptwake'
cat LICENSE

section 'ACPICA, in the kernel, under the BSD 3-clause licence'
grep -o 'Copyright (C).*' "$linux/include/acpi/acpi.h"
echo
sed -n '/^Redistribution and use/,$p' "$linux/LICENSES/preferred/BSD-3-Clause"

section 'The Spleen font, in the kernel'
licence fonts-spleen spleen-fonts spleen-font spleen

section 'gnu-efi, in the UEFI loader'
licence gnu-efi gnu-efi-devel

section 'GRUB, which boots the stick under BIOS'
grub_mkimage=$(mk/find-tool.sh grub-common grub-mkimage grub2-mkimage)
cat <<END
This is the unmodified build "$("$grub_mkimage" --version)".
GRUB is free software under the GNU General Public License, version 3 or later.
Its source is the source package of that version, from the system that built this image. On Debian,
run "apt-get source grub2", or see https://sources.debian.org/src/grub2/.
GRUB's home is https://www.gnu.org/software/grub/.

END
licence grub-pc-bin grub2-common grub2 grub
# Debian's notices point to this file, where other systems' hold its text.
[ ! -e /usr/share/common-licenses/GPL-3 ] || cat /usr/share/common-licenses/GPL-3
