# Each product has its rules in a file of mk/, which adds to these lists:
#   PRODUCTS       what `make` builds
#   TEST_PRODUCTS  what `make test` builds besides
#   TIDY           clang-tidy targets, made with $(call tidy,SOURCES,FLAGS)

B := build
VERSION := $(file <VERSION)
WARNINGS := -Wall -Wextra -Werror
HOST_CFLAGS := -std=gnu11 -O2 -g $(WARNINGS) -I. -ffile-prefix-map='$(CURDIR)'=.

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

# `make V=1` shows the commands.
Q := $(if $(V),,@)

# A file may use what those before it define.
include $(patsubst %,mk/%.mk,rules acpica kernel catalog loader stick ptemu ptdecode acpi_check \
	quirks linux unit run lint long bench release)

.PHONY: all test-products tidy clean
all: $(PRODUCTS)
test-products: $(PRODUCTS) $(TEST_PRODUCTS)
tidy: $(TIDY)

clean:
	rm -rf $(B)
