# `make acpi-check`: the kernel's ACPI code, built for the host with a stand-in board under it.

BOARD := tools/acpi_check
ACPI_BOARD := $(B)/acpi-board
STAND_IN_INCLUDES := -iquote $(BOARD)/port $(ACPICA_INCLUDES)
ACPI_BOARD_CFLAGS := $(HOST_CFLAGS) -fno-strict-aliasing $(STAND_IN_INCLUDES) \
	-isystem $(LINUX)/drivers/acpi/acpica
RTC_SOURCES := drivers/clock/rtc.c drivers/clock/rtc_format.c
ACPI_BOARD_OWN := $(wildcard $(BOARD)/*.c $(BOARD)/board/*.c)
ACPI_BOARD_SOURCES := $(ACPI_BOARD_OWN) $(OPTION_SOURCES) \
	$(wildcard drivers/acpi/*.c drivers/tpm/*.c) $(RTC_SOURCES) drivers/watchdog/wdat.c \
	drivers/clock/hpet.c kernel/log/log.c kernel/mm/heap.c kernel/power/device.c \
	kernel/power/syscore.c
ACPICA_OBSERVED := acpi_evaluate_object acpi_ds_method_error acpi_ev_address_space_dispatch

.PHONY: acpi-check
acpi-check: $(ACPI_BOARD)
	$(if $(TABLES),,$(error Name the folder of tables: make acpi-check TABLES=DIR))
	$(Q)tools/acpi-check $(if $(V),--verbose) -- "$$TABLES"

# An archive, since the linker can wrap only the calls between two object files.
$(B)/host/acpica.a: $(LINUX)/unpacked $(shell find drivers/acpi/port $(BOARD)/port -name '*.h')
	@echo 'Compiling ACPICA for the host' >&2
	$(Q)$(call compile_acpica,$(@D)/acpica,-std=gnu11 -I. -fno-strict-aliasing $(STAND_IN_INCLUDES))
	$(Q)rm -f $@ && $(AR) rcs $@ $(@D)/acpica/*.o

TEST_PRODUCTS += $(ACPI_BOARD)
$(ACPI_BOARD): $(ACPI_BOARD_SOURCES) $(B)/host/acpica.a $(PROJECT_HEADERS)
	$(Q)$(CC) $(ACPI_BOARD_CFLAGS) -O1 $(ACPICA_OBSERVED:%=-Wl,--wrap=%) -o $@ $(filter %.c %.a,$^)
$(call tidy,$(ACPI_BOARD_OWN),$(ACPI_BOARD_CFLAGS),$(LINUX)/unpacked)

# For the tests: a QEMU plugin with the habits of real PCs, and ASL and a TPM from Debian.
TEST_PACKAGES += acpica-tools swtpm
QUIRKS_SOURCES := $(wildcard tests/firmware/quirks/*.c)
TEST_PRODUCTS += $(B)/firmware/quirks.so

$(B)/firmware/quirks.so: $(QUIRKS_SOURCES) tools/ptemu/qemu/api.c $(BOARD)/board/controller.c \
		$(filter tools/ptemu/qemu/% tests/firmware/% $(BOARD)/%,$(PROJECT_HEADERS))
	@mkdir -p $(@D)
	$(Q)$(CC) $(PTEMU_CFLAGS) $(PLUGIN_FLAGS) -o $@ $(filter %.c,$^)
$(call tidy,$(QUIRKS_SOURCES),$(HOST_CFLAGS) -D_GNU_SOURCE)

# $(call driver_test,NAME,SOURCES): a unit test of drivers, with ports and time from stand-ins.
driver_test = $(call unit_test,$1,$2 $(BOARD)/board/clock.c $(LINUX)/unpacked,,$(STAND_IN_INCLUDES))
$(call driver_test,rtc,$(RTC_SOURCES) $(BOARD)/board/cmos.c)
$(call driver_test,ec,drivers/acpi/ec.c $(BOARD)/board/controller.c)
$(call driver_test,tpm,$(wildcard drivers/tpm/*.c) kernel/power/device.c kernel/lib/text.c)
$(call driver_test,watchdogs,drivers/watchdog/tco.c drivers/watchdog/wdat.c)
$(call unit_test,wake_source,drivers/acpi/wake.c)
