"""`ptwake linux`: whether a Linux kernel has the suspend bug."""
