# The unit tests and the fuzzers: the kernel's logic, built for the host under ASan and UBSan.
#
# Each program in tests/host/unit and tests/host/fuzz is found by its name. It names the sources that
# it tests, and any flags, in lines of the form `// Built with: WORD...`.

SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
built_with = $(eval WORDS := $(shell sed -n 's|^// Built with: ||p' $1))$(foreach \
	word,$(WORDS),$(or $(wildcard $(word)),$(word)))

UNIT_MAIN := tests/host/unit/main.c
define unit_test
TEST_PRODUCTS += $(B)/unit/$(basename $(notdir $1))
$(B)/unit/$(basename $(notdir $1)): $1 $(UNIT_MAIN) $(filter %.c %/unpacked,$2) $(PROJECT_HEADERS)
	@mkdir -p $$(@D)
	$$(Q)$(CC) $(HOST_CFLAGS) $(SANITIZE) -o $$@ $1 $(UNIT_MAIN) $(filter-out %/unpacked,$2) -lcmocka
$(call tidy,$1,$(HOST_CFLAGS) $(filter-out %.c %/unpacked -l%,$2),$(filter %/unpacked,$2))
endef
$(foreach test,$(wildcard tests/host/unit/test_*.c),\
	$(eval $(call unit_test,$(test),$(call built_with,$(test)))))

FUZZERS := $(wildcard tests/host/fuzz/*.c)
FUZZ_PACKAGES := clang libclang-rt-dev
FUZZ_SECONDS ?= 60
$(call tidy,$(UNIT_MAIN) $(FUZZERS),$(HOST_CFLAGS))

.PHONY: fuzz

# What libFuzzer learns stays in build/fuzz, as does an input that breaks a property.
fuzz:
	$(Q)tools/install-packages $(BUILD_PACKAGES) $(FUZZ_PACKAGES)
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) --output-sync $(FUZZERS:tests/host/%.c=%)

fuzz/%: $(B)/fuzz/words.dict
	@mkdir -p $(B)/fuzz/$*-inputs
	$(Q)clang $(HOST_CFLAGS) $(SANITIZE) -fsanitize=fuzzer -o $(B)/fuzz/$* tests/host/fuzz/$*.c \
		$(call built_with,tests/host/fuzz/$*.c)
	$(Q)$(B)/fuzz/$* -dict=$< -max_total_time=$(FUZZ_SECONDS) -max_len=1500 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$(B)/fuzz/$*- $(B)/fuzz/$*-inputs >/dev/null

$(B)/fuzz/words.dict: tests/host/fuzz/words.dict $(B)/ptwake-catalog
	@mkdir -p $(@D)
	$(Q)$(B)/ptwake-catalog options | awk '{ print "\"" $$1 "=\"" }' | cat $< - >$@
