# Tests of the loader, the record and the consoles.

TEST_PACKAGES += grub-efi-amd64-bin sbsigntool openssl acpica-tools util-linux
FUZZ_PACKAGES := clang libclang-rt-dev
FUZZ_SECONDS ?= 60

FUZZ_options := tests/fuzz/options.c $(OPTION_SOURCES)
FUZZ_record := tests/fuzz/record.c $(RECORD_SOURCES) kernel/lib/slice.c kernel/lib/text.c

$(call unit_test,syntax,$(FUZZ_options))
$(call unit_test,record,$(FUZZ_record))
$(call unit_test,soak_hangs,boot/uefi/soak.c $(OPTION_SOURCES))
$(call unit_test,terminal,drivers/console/terminal.c)
$(call tidy,$(wildcard tests/fuzz/*.c),$(HOST_CFLAGS))

# Makes OVMF as strict as recent firmware.
STRICT := tests/system/strict_firmware
TEST_PRODUCTS += $(L)/strict.efi
$(call tidy,$(STRICT)/main.c,$(LOADER_CFLAGS))

$(L)/strict.so: $(L)/$(STRICT)/main.c.o $(K)/$(STRICT)/five_levels.asm.o
	$(Q)$(EFI_LINK)

$(L)/strict.efi: $(L)/strict.so mk/efi.sh
	$(Q)mk/efi.sh $< $@

.PHONY: test-boot fuzz

# The boots that take too long for `make test`, or need QEMU 10.
test-boot: test-packages qemu-10
	$(Q)tools/install-packages ipxe
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all $(L)/strict.efi
	$(Q)$(PYTEST) -n $(TEST_WORKERS) tests/long/test_ways_in.py tests/long/test_soak_hangs.py

# What libFuzzer learns stays in build/fuzz, as does an input that breaks a property.
fuzz:
	$(Q)tools/install-packages $(BUILD_PACKAGES) $(FUZZ_PACKAGES)
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) --output-sync fuzz/options fuzz/record

fuzz/%: $(B)/fuzz/words.dict
	@mkdir -p $(B)/fuzz/$*-inputs
	$(Q)clang $(HOST_CFLAGS) $(SANITIZE) -fsanitize=fuzzer -o $(B)/fuzz/$* $(FUZZ_$*)
	$(Q)$(B)/fuzz/$* -dict=$< -max_total_time=$(FUZZ_SECONDS) -max_len=1500 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$(B)/fuzz/$*- $(B)/fuzz/$*-inputs >/dev/null

$(B)/fuzz/words.dict: tests/fuzz/words.dict $(B)/ptwake-catalog
	@mkdir -p $(@D)
	$(Q)$(B)/ptwake-catalog options | awk '{ print "\"" $$1 "=\"" }' | cat $< - >$@
