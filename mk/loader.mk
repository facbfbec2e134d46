# The UEFI loader, build/ptwake.efi.

EFI_LIB ?= /usr/lib

L := $(B)/loader
LOADER_CFLAGS := -std=gnu11 -I. -O2 $(WARNINGS) $(EFI_INCLUDES) -ffreestanding -fpic -fshort-wchar \
	-mno-red-zone -mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fvisibility=hidden \
	-fno-strict-aliasing -DPTWAKE_VERSION='"$(VERSION)"'
LOADER_C := $(sort $(wildcard boot/uefi/*.c))
RECORD_SOURCES := kernel/record/record.c kernel/record/outcome.c kernel/record/marked.c
LOADER_SHARED := kernel/power/s4_cover.c boot/efi_memory.c kernel/mm/memory_map.c kernel/lib/string.c $(OPTION_SOURCES) \
	$(RECORD_SOURCES) drivers/clock/reset_mark.c drivers/console/terminal.c \
	drivers/firmware/smbios.c drivers/firmware/verdict_variable.c
LOADER_OBJECTS := $(patsubst %,$(L)/%.o,$(LOADER_C) $(LOADER_SHARED)) \
	$(K)/boot/uefi/kernel_image.asm.o $(K)/drivers/console/font.asm.o

# gnu-efi has a memcpy and a memset of its own; the first definition wins.
EFI_LINK = $(LD) -shared -Bsymbolic -z nocombreloc -z noexecstack -z muldefs --no-undefined \
	-T $(EFI_LIB)/elf_x86_64_efi.lds $(EFI_LIB)/crt0-efi-x86_64.o $^ -L$(EFI_LIB) -lefi -lgnuefi -o $@

PRODUCTS += $(B)/ptwake.efi
$(call tidy,$(LOADER_C),$(LOADER_CFLAGS))

$(L)/%.c.o: %.c VERSION
	@mkdir -p $(@D)
	$(Q)$(CC) $(LOADER_CFLAGS) -MMD -MP -c $< -o $@

-include $(LOADER_OBJECTS:.o=.d)

$(K)/boot/uefi/kernel_image.asm.o: $(K)/stripped.elf $(K)/sbat.csv boot/menu.txt
$(K)/sbat.csv: VERSION
	@mkdir -p $(@D)
	$(Q)printf '%s\n' 'sbat,1,SBAT Version,sbat,1,https://github.com/rhboot/shim/blob/main/SBAT.md' \
		'ptwake,1,ptwake,ptwake,$(VERSION),none' >$@

$(K)/stripped.elf: $(B)/ptwake.elf
	$(Q)objcopy --strip-debug $< $@

$(L)/loader.so: $(LOADER_OBJECTS)
	$(Q)$(EFI_LINK)

$(B)/ptwake.efi: $(L)/loader.so mk/efi.sh
	$(Q)mk/efi.sh $< $@

# For the tests: makes OVMF as strict as recent firmware.
STRICT := tests/host/system/strict_firmware
TEST_PRODUCTS += $(L)/strict.efi
$(call tidy,$(STRICT)/main.c,$(LOADER_CFLAGS))

$(L)/strict.so: $(L)/$(STRICT)/main.c.o $(K)/$(STRICT)/five_levels.asm.o
	$(Q)$(EFI_LINK)

$(L)/strict.efi: $(L)/strict.so mk/efi.sh
	$(Q)mk/efi.sh $< $@

# For the tests: the kernel with the USB driver's test guest in place of its tests.
USB_GUEST := tests/host/long/usb_guest/main.c
$(call tidy,$(USB_GUEST),$(KERNEL_CFLAGS))

$(K)/usb_guest.elf: $(KERNEL_OBJECTS) $(K)/symbols.o $(K)/$(USB_GUEST).o linker.ld
	$(Q)$(KERNEL_LINK) --wrap=payload_run

.PHONY: usb-guest
test-usb: usb-guest
usb-guest: | test-packages
	$(Q)tools/install-packages bochs bochsbios bochs-term vgabios
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) $(K)/usb_guest.elf
