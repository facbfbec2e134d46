#!/bin/sh
# Usage: unpack-qemu.sh RELEASE FOLDER
# Unpacks the QEMU of a Debian release's backports into FOLDER, with every library that it needs,
# and writes FOLDER/qemu-system-x86_64 to run it. It uses the system's Debian mirror, but lists of
# its own: nothing is installed, and the system's sources stay as they are.
set -eu

mkdir -p "$2"
cd "$2"
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
if [ -z "$mirror" ]; then
    echo "apt knows no mirror of Debian: on Debian, run \`sudo apt-get update\` first." >&2
    exit 1
fi

rm -rf apt root
mkdir -p apt/lists/partial apt/cache/archives/partial
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
for suite in "$1" "$1-backports"; do
    echo "deb [signed-by=$keyring] $mirror $suite main"
done >apt/sources.list
private_apt() {
    apt-get -qy -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$PWD/apt/lists" -o Dir::State::Status=/dev/null \
        -o Dir::Cache="$PWD/apt/cache" -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@"
}
private_apt update --error-on=any
private_apt install --download-only --no-install-recommends -t "$1-backports" qemu-system-x86
for package in apt/cache/archives/*.deb; do
    dpkg-deb --extract "$package" root
done
rm -r apt

# Its own libraries, modules and firmware must come before those of the system.
cat >launcher <<'END'
#!/bin/sh
root=$(dirname "$(readlink -f "$0")")/root
libraries=$root/usr/lib/x86_64-linux-gnu
export QEMU_MODULE_DIR="$libraries/qemu"
exec "$(find "$root/usr/lib" "$root/lib" -maxdepth 2 -name ld-linux-x86-64.so.2 2>/dev/null)" \
    --library-path "$libraries:$root/lib/x86_64-linux-gnu" "$root/usr/bin/qemu-system-x86_64" \
    -L "$root/usr/share/qemu" -L "$root/usr/share/seabios" "$@"
END
chmod +x launcher
./launcher --version
mv launcher qemu-system-x86_64
