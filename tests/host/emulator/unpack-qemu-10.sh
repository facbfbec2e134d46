#!/bin/sh
# Usage: unpack-qemu-10.sh FOLDER
# Unpacks QEMU 10.0 from bookworm-backports into FOLDER, and writes FOLDER/qemu-system-x86_64 to
# run it. It uses the mirror that the system has for bookworm, but lists of its own: nothing is
# installed, and the system's sources stay as they are.
set -eu

mkdir -p "$1"
cd "$1"
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' |
    head -n 1)
if [ -z "$mirror" ]; then
    echo "apt knows no mirror of Debian 12: on Debian 12, run \`sudo apt-get update\` first." >&2
    exit 1
fi

rm -rf apt root
mkdir -p apt/lists/partial apt/cache/archives/partial
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
echo "deb [signed-by=$keyring] $mirror bookworm-backports main" >apt/sources.list
private_apt() {
    apt-get -q -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}
(
    cd apt
    private_apt update --error-on=any
    private_apt download -t bookworm-backports \
        qemu-system-x86 qemu-system-common qemu-system-data seabios
)
for package in apt/*.deb; do
    dpkg-deb --extract "$package" root
done
rm -r apt

# Its own modules and firmware must come before those of the installed QEMU.
cat >launcher <<'END'
#!/bin/sh
root=$(dirname "$(readlink -f "$0")")/root
export QEMU_MODULE_DIR="$root/usr/lib/x86_64-linux-gnu/qemu"
exec "$root/usr/bin/qemu-system-x86_64" -L "$root/usr/share/qemu" -L "$root/usr/share/seabios" "$@"
END
chmod +x launcher
./launcher --version
mv launcher qemu-system-x86_64
