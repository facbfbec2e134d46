# The Intel PT emulator: a QEMU plugin, its catalog, and what tests them.

BUILD_PACKAGES += gcc libc6-dev libzydis-dev

PTEMU_MODEL := $(wildcard tools/ptemu/model/*.c)
PTEMU_GLUE := $(wildcard tools/ptemu/qemu/*.c)
PTEMU_HEADERS := $(wildcard tools/ptemu/*/*.h)
PTEMU_CFLAGS := $(HOST_CFLAGS) -D_GNU_SOURCE
PLUGIN_FLAGS := -shared -fPIC -fvisibility=hidden

PRODUCTS += $(B)/ptemu.so $(B)/ptemu-catalog

# Link-time optimisation folds the model into the callback that runs for every block.
$(B)/ptemu.so: $(PTEMU_MODEL) $(PTEMU_GLUE) $(PTEMU_HEADERS)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PTEMU_CFLAGS) $(PLUGIN_FLAGS) -flto -Wl,-z,defs -o $@ $(filter %.c,$^) -lZydis

$(B)/ptemu-catalog: tools/ptemu/catalog.c $(addprefix tools/ptemu/model/,\
		options.c describe.c profile.c core.c) $(PTEMU_HEADERS)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PTEMU_CFLAGS) -o $@ $(filter %.c,$^)

$(call tidy,tools/ptemu/catalog.c $(PTEMU_MODEL) $(PTEMU_GLUE),$(PTEMU_CFLAGS))

# A guest of the emulator's own, a second plugin that records it, and the judge of the two.
TEST_PACKAGES += nasm libipt-dev libcmocka-dev qemu-system-x86
EMULATOR_TESTS := $(B)/emulator
PTEMU_TEST_PARTS := $(addprefix $(EMULATOR_TESTS)/,guest.bin recorder.so judge other-qemu)
TEST_PRODUCTS += $(PTEMU_TEST_PARTS)

PTEMU_GUEST_C := $(wildcard tests/host/emulator/guest/*.c)
PTEMU_GUEST_OBJECTS := $(patsubst tests/host/emulator/guest/%,$(EMULATOR_TESTS)/%.o,\
	$(PTEMU_GUEST_C) $(wildcard tests/host/emulator/guest/*.asm))
PTEMU_GUEST_CFLAGS := -std=gnu11 -O1 $(WARNINGS) -I. -ffreestanding -fno-pie -mno-red-zone \
	-mgeneral-regs-only -fno-stack-protector -fcf-protection=none

$(EMULATOR_TESTS)/%.c.o: tests/host/emulator/guest/%.c tests/host/emulator/guest/guest.h
	@mkdir -p $(@D)
	$(Q)$(CC) $(PTEMU_GUEST_CFLAGS) -c -o $@ $<

$(EMULATOR_TESTS)/%.asm.o: tests/host/emulator/guest/%.asm tests/host/emulator/guest/selectors.inc
	@mkdir -p $(@D)
	$(Q)nasm -f elf64 -Werror -o $@ $<

$(EMULATOR_TESTS)/guest.elf: tests/host/emulator/guest/guest.ld $(PTEMU_GUEST_OBJECTS)
	$(Q)$(LD) -z noexecstack --no-warn-rwx-segments -o $@ -T $^

$(EMULATOR_TESTS)/guest.bin: $(EMULATOR_TESTS)/guest.elf
	$(Q)objcopy -O binary $< $@

$(EMULATOR_TESTS)/recorder.so: tests/host/emulator/recorder.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(PTEMU_CFLAGS) $(PLUGIN_FLAGS) -o $@ $<

$(EMULATOR_TESTS)/judge: $(addprefix tests/host/emulator/,judge.c decode.c decode.h)
	@mkdir -p $(@D)
	$(Q)$(CC) $(HOST_CFLAGS) -o $@ $(filter %.c,$^) -lipt

$(EMULATOR_TESTS)/other-qemu: tests/host/emulator/other_qemu.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(HOST_CFLAGS) -rdynamic -o $@ $<

$(call tidy,$(PTEMU_GUEST_C),$(PTEMU_GUEST_CFLAGS))
$(call tidy,$(wildcard tests/host/emulator/*.c),$(PTEMU_CFLAGS))

PTEMU_UNDER_TEST := $(PTEMU_MODEL) tests/host/emulator/fake_host.c tests/host/emulator/decode.c -lZydis -lipt

QEMU_10 := $(B)/qemu-10/qemu-system-x86_64
BACKPORTS_WITH_QEMU_10 := bookworm
BACKPORTS_WITH_QEMU_11 := trixie

.PHONY: emulator-parts bench-emulator qemu-10 qemu-11 test-qemu-10 test-qemu-11

emulator-parts: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) -s $(B)/ptemu.so $(B)/ptemu-catalog $(PTEMU_TEST_PARTS)

bench-emulator: emulator-parts
	$(Q)cd tests/host && $(PYTHON) -m emulator.bench

qemu-10 qemu-11: qemu-%: $(B)/qemu-%/qemu-system-x86_64
$(B)/qemu-%/qemu-system-x86_64: tests/host/emulator/unpack-qemu.sh | test-packages
	$(Q)$< $(BACKPORTS_WITH_QEMU_$*) $(@D)

test-qemu-10 test-qemu-11: test-qemu-%: emulator-parts qemu-%
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)PTEMU_QEMU=$(abspath $(B))/qemu-$*/qemu-system-x86_64 $(PYTEST) -n $(TEST_WORKERS) \
		tests/host/system/test_emulator*.py
