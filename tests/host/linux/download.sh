#!/bin/sh
# Usage: download.sh FOLDER
# Puts Debian's vmlinuz and a static busybox in FOLDER. Neither package is installed: one would
# change how this machine boots, and the other conflicts with the usual busybox.
set -eu

mkdir -p "$1"
cd "$1"
kernel=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-[0-9].*') || kernel=
rm -f ./*.deb
if [ -z "$kernel" ] || ! apt-get -o APT::Sandbox::User="$(id -un)" -q download "$kernel" busybox-static
then
    echo "Cannot download Debian's kernel and busybox: run \`sudo apt-get update\` first." >&2
    exit 1
fi

# Usage: extract PACKAGE PATTERN
extract() {
    dpkg-deb --fsys-tarfile "$1"_*.deb | tar -xO --wildcards "$2"
}
extract busybox-static '*/bin/busybox' >busybox
chmod +x busybox
extract "$kernel" './boot/vmlinuz-*' >vmlinuz
rm ./*.deb
