# The UEFI loader, build/ptwake.efi, and the stick's image, build/ptwake.img.

BUILD_PACKAGES += grub-common grub-pc-bin mtools fdisk
EFI_LIB ?= /usr/lib

L := $(B)/loader
LOADER_CFLAGS := -std=gnu11 -I. -O2 $(WARNINGS) $(EFI_INCLUDES) -ffreestanding -fpic -fshort-wchar \
	-mno-red-zone -mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fvisibility=hidden
LOADER_C := $(sort $(wildcard boot/uefi/*.c))
LOADER_OBJECTS := $(patsubst %,$(L)/%.o,$(LOADER_C) boot/efi_memory.c kernel/mm/memory_map.c) \
	$(K)/boot/uefi/kernel_image.asm.o

PRODUCTS += $(B)/ptwake.efi $(B)/ptwake.img
$(call tidy,$(LOADER_C),$(LOADER_CFLAGS))

$(L)/%.c.o: %.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(LOADER_CFLAGS) -MMD -MP -c $< -o $@

-include $(LOADER_OBJECTS:.o=.d)

$(K)/boot/uefi/kernel_image.asm.o: $(K)/kernel.bin
$(K)/kernel.bin: $(B)/ptwake.elf
	$(Q)objcopy -O binary $< $@

$(L)/loader.so: $(LOADER_OBJECTS)
	$(Q)$(LD) -shared -Bsymbolic -z nocombreloc -z noexecstack --no-undefined \
		-T $(EFI_LIB)/elf_x86_64_efi.lds $(EFI_LIB)/crt0-efi-x86_64.o $^ \
		-L$(EFI_LIB) -lefi -lgnuefi -o $@

$(B)/ptwake.efi: $(L)/loader.so
	$(Q)objcopy $(addprefix -j ,.text .data .dynamic .dynsym .rela .reloc) --strip-all \
		--target efi-app-x86_64 $< $@

$(B)/NOTICES.txt: mk/notices.sh LICENSE $(LINUX)/unpacked
	$(Q)mk/notices.sh $(LINUX) >$@

$(B)/ptwake.img: mk/stick.sh $(B)/ptwake.efi $(B)/ptwake.elf $(B)/NOTICES.txt boot/grub.cfg \
		boot/ptwake.cfg
	$(Q)mk/stick.sh $(B) $@
	@echo 'Built $@'
