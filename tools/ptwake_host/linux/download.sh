#!/bin/sh
# Usage: download.sh kernel|busybox FILE
# Saves Debian's vmlinuz, or a static busybox, as FILE. Neither package is installed: one would
# change how this machine boots, and the other conflicts with the usual busybox.
set -eu

if [ "$1" = kernel ]; then
    package=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-[0-9].*') || package=
    pattern='./boot/vmlinuz-*'
else
    package=busybox-static
    pattern='*/bin/busybox'
fi

mkdir -p "$(dirname "$2")"
work=$(mktemp -d "$2.XXXXXX")
trap 'rm -rf "$work"' EXIT
if [ -z "$package" ] ||
    ! (cd "$work" && apt-get -o APT::Sandbox::User="$(id -un)" -q download "$package" >&2); then
    echo "Cannot download Debian's $1. On Debian, run \`sudo apt-get update\` first." >&2
    exit 1
fi
dpkg-deb --fsys-tarfile "$work"/*.deb | tar -xO --wildcards "$pattern" >"$work/file"
chmod +x "$work/file"
mv "$work/file" "$2"
