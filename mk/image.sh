#!/bin/bash
# Usage: image.sh stick|cd BUILD-FOLDER IMAGE
# Both images keep ptwake.cfg, both loaders' files and the kernel in one FAT file system.
set -euo pipefail
medium=$1 build=$2 image=$3
work=$build/$medium
grub=${GRUB_PC:-/usr/lib/grub/i386-pc}
grub_modules=(biosdisk fat normal configfile test cpuid multiboot2 vbe)
grub_mkimage=$(mk/find-tool.sh grub-common grub-mkimage grub2-mkimage)
mk/find-tool.sh mtools mformat >/dev/null
[ -e "$grub/boot.img" ] || {
    echo "$grub lacks GRUB's files for BIOS: install Debian's grub-pc-bin or your system's" \
        "equivalent, or name their folder in GRUB_PC." >&2
    exit 1
}

gather_files() {
    mkdir -p "$work"/files/{EFI/BOOT,boot/grub}
    cp "$build/ptwake.efi" "$work/files/EFI/BOOT/BOOTX64.EFI"
    objcopy --strip-debug "$build/ptwake.elf" "$work/files/boot/ptwake.elf"
    awk -F '|' '{ printf "menuentry \"%d  %s\" --hotkey=%d { start %s; }\n", NR, $1, NR, $2 }' \
        boot/menu.txt | cat boot/grub.cfg - >"$work/files/boot/grub/grub.cfg"
    echo 'set timeout=5' >"$work/files/boot/grub/timeout.cfg"
    cp boot/ptwake.cfg "$build/NOTICES.txt" "$work/files/"
}

# make_fat PLACE MFORMAT-FLAG...
make_fat() {
    mformat -i "$@" -h 64 -s 32 -v PTWAKE -N 70747761 ::
    # One by one and sorted, so that the image does not depend on the host's file system.
    find "$work/files" -mindepth 1 -printf '%P\n' | LC_ALL=C sort | while read -r name; do
        if [ -d "$work/files/$name" ]; then
            mmd -i "$1" "::/$name"
        else
            mcopy -i "$1" "$work/files/$name" "::/$name"
        fi
    done
}

# GRUB is in the MBR and the gap after it. The partition's type is plain FAT32, not EFI, so that
# every desktop mounts it.
make_stick() {
    local first_sector=2048 sectors=$((120 * 2048)) boot_code_bytes=440 sfdisk
    sfdisk=$(mk/find-tool.sh fdisk sfdisk)

    truncate --size $(((first_sector + sectors) * 512)) "$image"
    printf 'label: dos\nlabel-id: 0x70747761\n%d,%d,c,*\n' $first_sector $sectors |
        "$sfdisk" --quiet --no-tell-kernel "$image"
    "$grub_mkimage" --directory "$grub" --format i386-pc --prefix '(,msdos1)/boot/grub' \
        --output "$work/core.img" part_msdos "${grub_modules[@]}"
    dd if="$grub/boot.img" of="$image" bs=$boot_code_bytes count=1 conv=notrunc status=none
    dd if="$work/core.img" of="$image" bs=512 seek=1 conv=notrunc status=none
    make_fat "$image@@$((first_sector * 512))" -F -T $sectors -H $first_sector
}

# The FAT file system is the El Torito image that UEFI boots. Under BIOS, GRUB mounts it.
make_cd() {
    local sectors=$((16 * 2048)) xorriso
    xorriso=$(mk/find-tool.sh xorriso xorriso)

    mkdir "$work/iso"
    make_fat "$work/iso/efi.img" -C -T $sectors
    printf 'loopback fat /efi.img\nset root=fat\nset prefix=(fat)/boot/grub\n' >"$work/first.cfg"
    "$grub_mkimage" --directory "$grub" --format i386-pc-eltorito --prefix /boot/grub \
        --config "$work/first.cfg" --output "$work/iso/bios.img" iso9660 loopback "${grub_modules[@]}"
    cp "$build/NOTICES.txt" "$work/iso/"
    "$xorriso" -no_rc -report_about SORRY -as mkisofs -quiet -r -V PTWAKE -o "$image" \
        --set_all_file_dates "=$SOURCE_DATE_EPOCH" \
        -b bios.img -no-emul-boot -boot-load-size 4 -boot-info-table \
        -eltorito-alt-boot -e efi.img -no-emul-boot "$work/iso" 2>"$work/said" ||
        { cat "$work/said" >&2; exit 1; }
}

rm -rf "$work" "$image"
gather_files
"make_$medium"
