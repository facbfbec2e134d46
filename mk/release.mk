# Installing, the release archive, and what makes the build reproducible.

PREFIX ?= /usr/local
# Not every shell expands the ~ in PREFIX=~/.local.
INSTALL_ROOT = $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))

# The time stamps in the image and the archive: 2000-01-01, whenever and wherever they are built.
SOURCE_DATE_EPOCH ?= 946684800
DIST := ptwake-$(VERSION)
STAMPED := $(addprefix $(B)/,ptwake.elf ptwake.efi ptwake.img ptwake.iso $(DIST).tar.gz)
$(STAMPED): export SOURCE_DATE_EPOCH := $(SOURCE_DATE_EPOCH)
$(STAMPED): export TZ := UTC
$(STAMPED): export LC_ALL := C

.PHONY: install uninstall dist $(B)/$(DIST).tar.gz

install: all
	$(Q)mk/install.sh '$(INSTALL_ROOT)' $(PRODUCTS) $(B)/NOTICES.txt
	@echo 'Installed $(INSTALL_ROOT)/bin/ptwake'

uninstall:
	$(Q)rm -rf $(foreach part,bin/ptwake lib/ptwake share/doc/ptwake,'$(INSTALL_ROOT)/$(part)')

dist: $(B)/$(DIST).tar.gz

$(B)/$(DIST).tar.gz: all
	$(Q)rm -rf $(B)/dist
	$(Q)mk/install.sh $(B)/dist/$(DIST) $(PRODUCTS) $(B)/NOTICES.txt
	$(Q)tar -C $(B)/dist --sort=name --mtime=@$(SOURCE_DATE_EPOCH) --owner=0 --group=0 \
		--numeric-owner --use-compress-program='gzip -n' -cf $@ $(DIST)
	@echo 'Built $@'
