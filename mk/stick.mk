# The images for a stick and for a CD, build/ptwake.img and build/ptwake.iso.

BUILD_PACKAGES += grub-common grub-pc-bin mtools fdisk xorriso
TEST_PACKAGES += grub-efi-amd64-bin sbsigntool openssl acpica-tools util-linux
PRODUCTS += $(B)/ptwake.img $(B)/ptwake.iso

$(B)/NOTICES.txt: mk/notices.sh LICENSE $(LINUX)/unpacked
	$(Q)mk/notices.sh $(LINUX) >$@

$(B)/ptwake.img $(B)/ptwake.iso: mk/image.sh $(B)/ptwake.efi $(B)/ptwake.elf $(B)/NOTICES.txt \
		boot/grub.cfg boot/menu.txt boot/ptwake.cfg
	$(Q)mk/image.sh $(if $(filter %.iso,$@),cd,stick) $(B) $@
	@echo 'Built $@'

# Leaves the unsigned files as they are.
SIGNED ?= $(B)/ptwake-signed
.PHONY: sign
sign: $(B)/ptwake.efi $(B)/ptwake.img
	$(if $(and $(KEY),$(CERT)),,$(error usage: make sign KEY=db.key CERT=db.crt, both in PEM))
	$(if $(shell command -v sbsign),,$(error make sign needs sbsign, of Debian's sbsigntool))
	$(Q)sbsign --key '$(KEY)' --cert '$(CERT)' --output '$(SIGNED).efi' $(B)/ptwake.efi
	$(Q)cp --sparse=always $(B)/ptwake.img '$(SIGNED).img'
	$(Q)mcopy -o -i '$(SIGNED).img@@1M' '$(SIGNED).efi' ::/EFI/BOOT/BOOTX64.EFI
	@echo 'Built $(SIGNED).efi and $(SIGNED).img'
