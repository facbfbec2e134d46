# The runs that are too long for `make test`, or need more than it installs.

# `make test-some-name` runs tests/host/long/test_some_name.py.
LONG_TESTS := $(subst _,-,$(basename $(notdir $(wildcard tests/host/long/test_*.py))))
.PHONY: $(LONG_TESTS) test-boot

$(LONG_TESTS): test-packages
	$(Q)tools/install-packages $(LONG_PACKAGES)
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) test-products
	$(Q)$(PYTEST) -raP tests/host/long/$(subst -,_,$@).py

test-lava: LONG_PACKAGES := lava-dispatcher
test-hosts: LONG_PACKAGES := debootstrap debian-archive-keyring
test-machines: LONG_PACKAGES := bochs bochsbios bochs-term vgabios u-boot-qemu

# The boots that take too long for `make test`, or need QEMU 10.
test-boot: test-packages qemu-10
	$(Q)tools/install-packages ipxe
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all $(L)/strict.efi
	$(Q)$(PYTEST) -n $(TEST_WORKERS) tests/host/long/test_ways_in.py tests/host/long/test_soak_hangs.py

STRESS_SEEDS ?= 200
MANY_CPUS ?= 288
SCHED_RUN := tools/ptwake run --firmware bios --wake now --timeout 3600

.PHONY: test-stress test-many-cpus

test-stress: run-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)for seed in $$(seq $(STRESS_SEEDS)); do \
		$(SCHED_RUN) --smp 4 tests=sched.stress seed=$$seed >$(B)/stress.log 2>&1 || \
			{ cat $(B)/stress.log; echo "Seed $$seed did not pass."; exit 1; }; \
	done
	@echo "$(STRESS_SEEDS) seeds passed."

# APIC IDs above 254 need x2APIC, which QEMU 7.2 lacks. WIDE_ID adds a CPU with the ID 0x105.
# Under SeaBIOS q35 can sleep only once in a boot.
WIDE_ID := -smp 6,maxcpus=288,sockets=3,cores=96 \
	-device qemu64-x86_64-cpu,socket-id=2,core-id=5,thread-id=0

test-many-cpus: run-packages qemu-10
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)$(SCHED_RUN) --smp 32 'tests=sched.*,futex.*'
	$(Q)$(SCHED_RUN) --qemu $(QEMU_10) --machine q35 --smp 6 'tests=suspend.threads,sched.*' -- $(WIDE_ID)
	$(Q)$(SCHED_RUN) --qemu $(QEMU_10) --machine q35 --smp 6 tests=suspend.irq-work-early -- $(WIDE_ID)
	$(Q)$(SCHED_RUN) --qemu $(QEMU_10) --machine q35 --smp $(MANY_CPUS) --mem 1G 'tests=sched.*'
