#!/bin/sh
# Stands in for both ptwake-catalog and ptemu-catalog.
case $1 in
cpus) printf 'skylake\tThe default\nbroadwell\tOne ToPA entry\n' ;;
faults) printf 'overrun\tWrites past the end\nwild-write\tWrites far away\n' ;;
qemu-cpu) echo "qemu64,model-id=${2#cpu=}" ;;
check)
    shift
    for word; do
        case $word in
        sleep=* | awake=* | menu=* | record=* | cycles=* | state=* | tests=*) ;;
        *) echo "unknown option '$word'" >&2 && exit 2 ;;
        esac
    done
    ;;
*) printf 'first\tOne of the %s\nthe-second\tAnother\n' "$1" ;;
esac
