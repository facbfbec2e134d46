# Each part of the project has its rules in mk/. A part adds to these lists:
#   PRODUCTS       what `make` builds
#   TEST_PRODUCTS  what `make test` builds besides
#   BENCHES        the targets that `make bench` runs, one after another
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

include mk/rules.mk
include $(filter-out mk/rules.mk,$(sort $(wildcard mk/*.mk)))

.PHONY: all test-products tidy clean
all: $(PRODUCTS)
test-products: $(PRODUCTS) $(TEST_PRODUCTS)
tidy: $(TIDY)

clean:
	rm -rf $(B)
