# The kexec jump, hibernation and shutdown: see docs/handover.md.

# The image that suspend.kexec-jump and suspend.shutdown enter. The kernel carries it as data.
SECOND_CFLAGS := $(filter-out -mcmodel=% -fno-pic -fno-pie,$(FREESTANDING)) -fpie -O2 $(WARNINGS)

$(call tidy,tests/second_image/main.c,$(SECOND_CFLAGS))

$(K)/second_image.elf: tests/second_image/main.c drivers/pt/caps.c tests/second_image/image.ld \
		$(wildcard tests/second_image/*.h drivers/pt/*.h kernel/cpu/*.h)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SECOND_CFLAGS) -nostdlib -static -Wl,--build-id=none -T $(filter %.ld,$^) -o $@ \
		$(filter %.c,$^)

$(K)/second_image.bin: $(K)/second_image.elf
	$(Q)objcopy -O binary $< $@

$(K)/tests/suspend/second_image.asm.o: $(K)/second_image.bin

$(call unit_test,hibernation,kernel/power/snapshot.c drivers/clock/reset_mark.c \
	kernel/mm/memory_map.c kernel/record/record.c kernel/lib/slice.c kernel/lib/text.c)
