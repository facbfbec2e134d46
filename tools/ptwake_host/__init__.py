"""The ptwake host command: it boots the test kernel in QEMU and judges its log."""
