#!/bin/sh
# Usage: make-initramfs.sh BUSYBOX >FILE
# An initramfs with busybox, and this machine's perf with the libraries that it needs.
set -eu

busybox=$(realpath "$1")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

mkdir "$root/bin" "$root/dev" "$root/proc" "$root/sys" "$root/tmp"
cp "$busybox" "$root/bin/busybox"
cp "$(dirname "$0")/init.sh" "$root/init"
ln -s busybox "$root/bin/sh"
libraries=$(ldd /usr/bin/perf | grep -o '/[^ ]*')
# shellcheck disable=SC2086 # a list of paths
cp --parents --dereference /usr/bin/perf $libraries "$root"

cd "$root"
find . | "$busybox" cpio -o -H newc -R 0:0
