#!/bin/bash
# Usage: stick.sh BUILD-FOLDER IMAGE
# Makes the stick's image: GRUB in the MBR and the gap after it, and one FAT32 partition with both
# loaders. The partition's type is plain FAT32, not EFI, so that every desktop mounts it.
set -euo pipefail
build=$1 image=$2
grub=${GRUB_PC:-/usr/lib/grub/i386-pc}
PATH=$PATH:/usr/sbin:/sbin

first_sector=2048
sectors=$((64 * 2048)) # FAT32 needs 65,525 clusters
boot_code_bytes=440

work=$build/stick
rm -rf "$work" "$image"
mkdir -p "$work"/files/{EFI/BOOT,boot/grub}
cp "$build/ptwake.efi" "$work/files/EFI/BOOT/BOOTX64.EFI"
objcopy --strip-debug "$build/ptwake.elf" "$work/files/boot/ptwake.elf"
awk -F '|' '{ printf "menuentry \"%s\" { start %s; }\n", $1, $2 }' boot/menu.txt |
    cat boot/grub.cfg - >"$work/files/boot/grub/grub.cfg"
echo 'set timeout=5' >"$work/files/boot/grub/timeout.cfg"
cp boot/ptwake.cfg "$build/NOTICES.txt" "$work/files/"

truncate --size $(((first_sector + sectors) * 512)) "$image"
printf 'label: dos\nlabel-id: 0x70747761\n%d,%d,c,*\n' $first_sector $sectors |
    sfdisk --quiet --no-tell-kernel "$image"

grub-mkimage --directory "$grub" --format i386-pc --prefix '(,msdos1)/boot/grub' \
    --output "$work/core.img" biosdisk part_msdos fat normal configfile test multiboot2 vbe
dd if="$grub/boot.img" of="$image" bs=$boot_code_bytes count=1 conv=notrunc status=none
dd if="$work/core.img" of="$image" bs=512 seek=1 conv=notrunc status=none

partition=$image@@$((first_sector * 512))
mformat -i "$partition" -F -T $sectors -H $first_sector -h 64 -s 32 -v PTWAKE -N 70747761 ::
# One by one and sorted, so that the image does not depend on the host's file system.
find "$work/files" -mindepth 1 -printf '%P\n' | LC_ALL=C sort | while read -r name; do
    if [ -d "$work/files/$name" ]; then
        mmd -i "$partition" "::/$name"
    else
        mcopy -i "$partition" "$work/files/$name" "::/$name"
    fi
done
