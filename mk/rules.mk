# Macros and lists that the other parts use.

# $(call tidy,SOURCES,FLAGS[,PREREQUISITES]): lint each source with the flags it is built with.
tidy = $(foreach source,$1,$(eval $(call tidy_rule,$(source),$2,$3)))
define tidy_rule
TIDY += tidy/$1
.PHONY: tidy/$1
tidy/$1: $3
	$$(Q)clang-tidy --quiet --extra-arg=-fno-caret-diagnostics $1 -- $2
endef

PROJECT_HEADERS := $(shell find $(wildcard boot kernel drivers tests tools) -name '*.h')

# The sources of the option parser and the test selection, which also build on the host.
OPTION_SOURCES := $(wildcard kernel/options/*.c) $(addprefix kernel/lib/,cpu_list.c slice.c text.c utf8.c)
