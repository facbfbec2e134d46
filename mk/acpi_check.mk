# `make acpi-check`: the kernel's ACPI code, built for the host with a stand-in board under it.

BOARD := tools/acpi_check
ACPI_BOARD := $(B)/acpi-board
STAND_IN_INCLUDES := -iquote $(BOARD)/port $(ACPICA_INCLUDES)
ACPI_BOARD_CFLAGS := $(HOST_CFLAGS) -fno-strict-aliasing $(STAND_IN_INCLUDES) \
	-isystem $(LINUX)/drivers/acpi/acpica
RTC_SOURCES := drivers/clock/rtc.c drivers/clock/rtc_format.c
ACPI_BOARD_OWN := $(wildcard $(BOARD)/*.c $(BOARD)/board/*.c)
ACPI_BOARD_SOURCES := $(ACPI_BOARD_OWN) $(OPTION_SOURCES) \
	$(filter-out %/s4.c,$(wildcard drivers/acpi/*.c drivers/tpm/*.c)) $(RTC_SOURCES) drivers/watchdog/wdat.c \
	kernel/log/log.c kernel/log/finding.c kernel/mm/heap.c kernel/power/device.c \
	kernel/power/syscore.c kernel/power/phase.c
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

# For a unit test of a driver: ports and time come from the stand-in board.
STAND_INS := $(BOARD)/board/clock.c $(LINUX)/unpacked $(STAND_IN_INCLUDES)
