"""Running a machine in QEMU."""
