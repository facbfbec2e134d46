#!/bin/sh
# Usage: make-initramfs.sh BUSYBOX >FILE
# An initramfs with busybox, and this machine's perf, chrt and rtcwake with their libraries.
set -eu

busybox=$(realpath "$1")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

mkdir "$root/bin" "$root/dev" "$root/proc" "$root/sys" "$root/tmp"
cp "$busybox" "$root/bin/busybox"
cp "$(dirname "$0")/init.sh" "$root/init"
ln -s busybox "$root/bin/sh"
programs='/usr/bin/perf /usr/bin/chrt /usr/sbin/rtcwake'
# shellcheck disable=SC2086 # a list of paths
libraries=$(ldd $programs | grep -o '/[^ ]* (' | tr -d '(' | sort -u)
# shellcheck disable=SC2086 # a list of paths
cp --parents --dereference $programs $libraries "$root"

cd "$root"
find . | "$busybox" cpio -o -H newc -R 0:0
