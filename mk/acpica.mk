# ACPICA, from any Linux source tree or tarball. Debian has no package of the library itself.

ACPICA_SRC ?= $(firstword $(wildcard /usr/src/linux-source-*.tar.xz) /usr/src/linux-source.tar.xz)
BUILD_PACKAGES += $(if $(wildcard $(ACPICA_SRC)),,linux-source) xz-utils

LINUX := $(B)/linux
LINUX_PARTS := drivers/acpi/acpica include/acpi tools/testing/kunit LICENSES/preferred/BSD-3-Clause
ACPICA_INCLUDES := -D_LINUX -isystem drivers/acpi/port -isystem $(LINUX)/include

$(LINUX)/unpacked: $(wildcard $(ACPICA_SRC))
	@test -e '$(ACPICA_SRC)' || { echo 'No ACPICA at $(ACPICA_SRC): install linux-source,' \
		'or set ACPICA_SRC to a Linux source tree or tarball.' >&2; exit 1; }
	@echo 'Unpacking ACPICA from $(ACPICA_SRC)'
	$(Q)rm -rf $(LINUX) && mkdir -p $(LINUX)
	$(Q)if [ -d '$(ACPICA_SRC)' ]; then \
		tar -C '$(ACPICA_SRC)' -c $(LINUX_PARTS) | tar -C $(LINUX) -x; \
	else \
		tar -C $(LINUX) -xf '$(ACPICA_SRC)' --strip-components=1 --no-wildcards-match-slash \
			--wildcards $(patsubst %,'*/%',$(LINUX_PARTS)); \
	fi
	$(Q)touch $@

# $(call compile_acpica,FOLDER,FLAGS). Its files are known only once unpacked, so they are compiled
# in one step. The debugger is left out.
compile_acpica = rm -rf $1 && mkdir -p $1 && \
	ls $(LINUX)/drivers/acpi/acpica | grep '\.c$$' | grep -Ev '^(db|rsdump|nsdumpdv)' | \
	xargs -P "$$(nproc)" -I FILE $(CC) $2 -DBUILDING_ACPICA -Os -ffunction-sections \
		-c $(LINUX)/drivers/acpi/acpica/FILE -o $1/FILE.o

$(B)/kernel/acpica.o: $(LINUX)/unpacked $(shell find drivers/acpi/port -name '*.h')
	@echo 'Compiling ACPICA'
	$(Q)$(call compile_acpica,$(@D)/acpica,$(FREESTANDING) $(ACPICA_INCLUDES))
	$(Q)$(LD) -r -o $@ $(@D)/acpica/*.o
