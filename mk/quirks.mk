# build/firmware/quirks.so: a QEMU plugin with the habits of real PCs, for the tests.

TEST_PACKAGES += acpica-tools swtpm
QUIRKS_SOURCES := $(wildcard tests/host/board/quirks/*.c)
TEST_PRODUCTS += $(B)/firmware/quirks.so

$(B)/firmware/quirks.so: $(QUIRKS_SOURCES) tools/ptemu/qemu/api.c $(BOARD)/board/controller.c \
		$(filter tools/ptemu/qemu/% tests/host/board/% $(BOARD)/%,$(PROJECT_HEADERS))
	@mkdir -p $(@D)
	$(Q)$(CC) $(PTEMU_CFLAGS) $(PLUGIN_FLAGS) -o $@ $(filter %.c,$^)
$(call tidy,$(QUIRKS_SOURCES),$(HOST_CFLAGS) -D_GNU_SOURCE)
