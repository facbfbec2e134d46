#!/bin/sh
# Usage: find-tool.sh DEBIAN-PACKAGE NAME...
# Prints the path of the first of these programs that is installed. Distributions differ in names.
package=$1
shift
PATH=$PATH:/usr/sbin:/sbin
for name; do
    command -v "$name" && exit
done
echo "The build needs the program $1: install Debian's $package, or your system's equivalent." >&2
exit 1
