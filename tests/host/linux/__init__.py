"""Debian's Linux as a guest in QEMU. docs/reference/linux.md is the manual."""
