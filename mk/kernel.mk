# The kernel, build/ptwake.elf. Every source in its folders is part of it.

BUILD_PACKAGES += make gcc libc6-dev binutils nasm gnu-efi fonts-spleen
FONT ?= /usr/share/consolefonts/spleen-8x16.psfu.gz
EFI_INCLUDE ?= /usr/include/efi

K := $(B)/kernel
EFI_INCLUDES := -DGNU_EFI_USE_MS_ABI -fshort-wchar -isystem $(EFI_INCLUDE) -isystem $(EFI_INCLUDE)/x86_64
FREESTANDING := -std=gnu11 -I. -ffreestanding -mcmodel=kernel -mno-red-zone -mgeneral-regs-only \
	-fno-pic -fno-pie -fno-stack-protector -fcf-protection=none -fno-strict-aliasing \
	-fno-omit-frame-pointer -fno-asynchronous-unwind-tables -ffile-prefix-map='$(CURDIR)'=.
KERNEL_CFLAGS := $(FREESTANDING) -O2 -g $(WARNINGS) $(ACPICA_INCLUDES) $(EFI_INCLUDES) \
	-DPTWAKE_VERSION='"$(VERSION)"'
NASM := nasm -Werror -I$(K)/

KERNEL_FOLDERS := kernel drivers $(wildcard $(addprefix tests/,harness suspend pt firmware sched futex bench))
SECOND := tests/suspend/second_image
KERNEL_C := $(sort $(wildcard boot/*.c) $(filter-out $(SECOND)/%,$(shell find $(KERNEL_FOLDERS) -name '*.c')))
KERNEL_ASM := boot/entry.asm $(sort $(shell find $(KERNEL_FOLDERS) -name '*.asm'))
KERNEL_OBJECTS := $(patsubst %,$(K)/%.o,$(KERNEL_ASM) $(KERNEL_C)) $(K)/acpica.o
KERNEL_LINK = $(LD) -T linker.ld -z max-page-size=4096 -z noexecstack --no-warn-rwx-segments \
	--gc-sections -o $@ $(filter %.o,$^)

PRODUCTS += $(B)/ptwake.elf
$(call tidy,$(KERNEL_C),$(KERNEL_CFLAGS),$(LINUX)/unpacked)

$(K)/%.c.o: %.c VERSION | $(LINUX)/unpacked
	@mkdir -p $(@D)
	$(Q)$(CC) $(KERNEL_CFLAGS) -MMD -MP -c $< -o $@

$(K)/%.asm.o: %.asm $(shell find boot kernel -name '*.inc')
	@mkdir -p $(@D)
	$(Q)$(NASM) -f elf64 $< -o $@

-include $(KERNEL_OBJECTS:.o=.d)

$(K)/boot/entry.asm.o: $(K)/trampoline.bin
$(K)/trampoline.bin: boot/trampoline.asm boot/long_mode.inc
	@mkdir -p $(@D)
	$(Q)$(NASM) -f bin $< -o $@

$(K)/drivers/console/font.asm.o: $(K)/font.psf
$(K)/font.psf: $(FONT)
	@mkdir -p $(@D)
	$(Q)zcat $< >$@

# Linked twice: the first link gives the addresses for the symbol table in the second.
$(K)/unnamed.elf: $(KERNEL_OBJECTS) linker.ld
	$(Q)$(KERNEL_LINK)

$(K)/symbols.o: $(K)/unnamed.elf mk/symbols.awk
	$(Q)nm -n $< | awk -f mk/symbols.awk >$(K)/symbols.asm
	$(Q)$(NASM) -f elf64 $(K)/symbols.asm -o $@

$(B)/ptwake.elf: $(KERNEL_OBJECTS) $(K)/symbols.o linker.ld
	$(Q)$(KERNEL_LINK)

# The image that suspend.kexec-jump and suspend.shutdown enter. The kernel carries it as data.
SECOND_CFLAGS := $(filter-out -mcmodel=% -fno-pic -fno-pie,$(FREESTANDING)) -fpie -O2 $(WARNINGS)

$(call tidy,$(SECOND)/main.c,$(SECOND_CFLAGS))

$(K)/second_image.elf: $(SECOND)/main.c drivers/pt/caps.c $(SECOND)/image.ld \
		$(wildcard $(SECOND)/*.h drivers/pt/*.h kernel/cpu/*.h)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SECOND_CFLAGS) -nostdlib -static -Wl,--build-id=none -T $(filter %.ld,$^) -o $@ \
		$(filter %.c,$^)

$(K)/second_image.bin: $(K)/second_image.elf
	$(Q)objcopy -O binary $< $@

$(K)/$(SECOND)/embed.asm.o: $(K)/second_image.bin
