"""Debian's Linux as a guest in QEMU. docs/linux.md is the manual."""
