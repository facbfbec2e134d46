# The trace decoder, which the host command runs.

BUILD_PACKAGES += gcc libc6-dev libipt-dev libelf-dev zlib1g-dev

PTDECODE_SOURCES := $(wildcard tools/ptdecode/*.c)
PRODUCTS += $(B)/ptdecode

$(B)/ptdecode: $(PTDECODE_SOURCES) $(wildcard tools/ptdecode/*.h tests/harness/pt/errata.[ch])
	@mkdir -p $(@D)
	$(Q)$(CC) $(HOST_CFLAGS) -o $@ $(filter %.c,$^) -lipt -lelf -lz

$(call tidy,$(PTDECODE_SOURCES),$(HOST_CFLAGS))
