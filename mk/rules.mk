# Macros that the other parts use.

# $(call tidy,SOURCES,FLAGS[,PREREQUISITES]): lint each source with the flags it is built with.
tidy = $(foreach source,$1,$(eval $(call tidy_rule,$(source),$2,$3)))
define tidy_rule
TIDY += tidy/$1
.PHONY: tidy/$1
tidy/$1: $3
	$$(Q)clang-tidy --quiet --extra-arg=-fno-caret-diagnostics $1 -- $2
endef

SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
PROJECT_HEADERS := $(shell find $(wildcard boot kernel drivers tests tools) -name '*.h')

# $(call unit_test,NAME,SOURCES[,LIBRARIES[,FLAGS]]): build tests/host/test_NAME.c, a cmocka program,
# with the sources that it tests, under ASan and UBSan.
unit_test = $(eval $(call unit_test_rule,$1,$2,$3,$4))$(call \
	tidy,tests/host/test_$1.c,$(HOST_CFLAGS) $4,$(filter-out %.c,$2))
define unit_test_rule
TEST_PRODUCTS += $(B)/unit/test_$1
$(B)/unit/test_$1: tests/host/test_$1.c $2 $(PROJECT_HEADERS)
	@mkdir -p $$(@D)
	$$(Q)$(CC) $(HOST_CFLAGS) $(SANITIZE) $4 -o $$@ $$(filter %.c,$$^) -lcmocka $3
endef
