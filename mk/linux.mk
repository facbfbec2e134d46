# Debian's Linux as a guest: an outside judge of the emulator, and a peer for benchmarks.
# A target that boots it depends on linux-guest. See docs/reference/linux.md.

LINUX_PACKAGES += linux-perf swtpm
LINUX_GUEST := $(B)/linux-guest

.PHONY: linux-guest test-linux

linux-guest: run-packages
	$(Q)tools/install-packages $(LINUX_PACKAGES)
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) $(B)/ptemu.so $(B)/ptemu-catalog $(LINUX_GUEST)/initramfs.cpio

$(LINUX_GUEST)/vmlinuz: tests/host/linux/download.sh
	$(Q)$< $(@D)

$(LINUX_GUEST)/initramfs.cpio: tests/host/linux/make-initramfs.sh tests/host/linux/init.sh \
		$(LINUX_GUEST)/vmlinuz $(wildcard /usr/bin/perf)
	$(Q)$< $(@D)/busybox >$@

test-linux: test-packages
	$(Q)$(MAKE) --no-print-directory linux-guest
	$(Q)$(PYTEST) -n $(TEST_WORKERS) tests/host/linux
