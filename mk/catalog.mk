# build/ptwake-catalog, which lists and checks the kernel's tests and options on the host.

PRODUCTS += $(B)/ptwake-catalog

$(K)/catalog.txt: $(K)/unnamed.elf
	$(Q)objcopy --dump-section .catalog=$@ $< $@.unused && rm $@.unused

$(K)/tools/catalog/tests.asm.o: $(K)/catalog.txt
$(B)/ptwake-catalog: tools/catalog/main.c $(OPTION_SOURCES) tests/harness/plan.c \
		$(K)/tools/catalog/tests.asm.o $(filter kernel/% tests/harness/%,$(PROJECT_HEADERS))
	$(Q)$(CC) $(HOST_CFLAGS) -o $@ $(filter %.c %.o,$^)
$(call tidy,tools/catalog/main.c,$(HOST_CFLAGS))
