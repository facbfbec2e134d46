"""Firmware and hardware that real PCs have, and QEMU lacks."""
