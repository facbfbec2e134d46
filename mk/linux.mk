# Debian's Linux as a guest: an outside judge of the emulator, and a peer for benchmarks.
# A target that boots it depends on linux-guest. See docs/reference/linux.md.

# The program that `ptwake linux` runs in the guest.
BUILD_PACKAGES += gcc libc6-dev libipt-dev
PROBE_SOURCES := $(wildcard tools/linux-probe/*.c)
PRODUCTS += $(B)/ptwake-linux-probe

$(B)/ptwake-linux-probe: $(PROBE_SOURCES) tools/linux-probe/probe.h
	@mkdir -p $(@D)
	$(Q)$(CC) $(HOST_CFLAGS) -D_GNU_SOURCE -o $@ $(filter %.c,$^) -lipt

$(call tidy,$(PROBE_SOURCES),$(HOST_CFLAGS) -D_GNU_SOURCE)

LINUX_PACKAGES += linux-perf swtpm
LINUX_GUEST := $(B)/linux-guest

.PHONY: linux-guest test-linux linux-kernels

linux-guest: run-packages
	$(Q)tools/install-packages $(LINUX_PACKAGES)
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) $(B)/ptemu.so $(B)/ptemu-catalog $(B)/ptwake-linux-probe \
		$(LINUX_GUEST)/vmlinuz $(LINUX_GUEST)/initramfs.cpio

$(LINUX_GUEST)/vmlinuz:
	$(Q)tools/ptwake_host/linux/download.sh kernel $@

$(LINUX_GUEST)/busybox:
	$(Q)tools/ptwake_host/linux/download.sh busybox $@

$(LINUX_GUEST)/initramfs.cpio: tests/host/linux/make-initramfs.sh tests/host/linux/init.sh \
		$(LINUX_GUEST)/busybox $(wildcard /usr/bin/perf)
	$(Q)$< $(@D)/busybox >$@

test-linux: test-packages
	$(Q)$(MAKE) --no-print-directory linux-guest
	$(Q)$(PYTEST) -n $(TEST_WORKERS) tests/host/linux

test-linux-fix: linux-kernels
linux-kernels: test-packages
	$(Q)tools/install-packages bc bison flex libelf-dev
	$(Q)tests/host/linux/build-kernels.sh '$(ACPICA_SRC)' $(B)/linux-kernels
