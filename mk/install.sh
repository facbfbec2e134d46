#!/bin/bash
# Usage: install.sh PREFIX PRODUCT...
# lib/ptwake has the checkout's shape, so the command finds its files the same way in both, and
# the links are relative, so the whole tree can be moved.
set -euo pipefail
umask 022
prefix=$1
shift
home=$prefix/lib/ptwake
doc=$prefix/share/doc/ptwake

# put MODE FOLDER FILE...: copy each file to the same relative path under FOLDER.
put() {
    local mode=$1 folder=$2 file
    for file in "${@:3}"; do
        install -D -m "$mode" "$file" "$folder/$file"
    done
}

rm -rf "$home" "$doc"
mkdir -p "$prefix/bin" "$home/build"
cp --sparse=always "$@" "$home/build/"
chmod u=rwX,go=rX "$home"/build/*
mapfile -t sources < <(find tools/ptwake_host -name '*.py' -o -name '*.css' -o -name '*.sh')
put 644 "$home" VERSION "${sources[@]}"
put 755 "$home" tools/ptwake
put 644 "$doc" README.md LICENSE docs/*/* tools/lava/*.yaml
ln -sfn ../lib/ptwake/tools/ptwake "$prefix/bin/ptwake"
