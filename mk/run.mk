# `make run` and `make test`, and the packages that they install.
#
# Other parts add to the package lists after this file is read, so those appear
# only in recipes. Building happens in a second make, which sees what was just installed.

RUN_PACKAGES += python3 qemu-system-x86 ovmf seabios mtools
TEST_PACKAGES += python3-pytest python3-pytest-xdist perl time strace libcmocka-dev \
	clang-format clang-tidy shellcheck flake8 mypy

# Debian's pytest belongs to Debian's Python, which need not be the first on the PATH.
PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -m pytest
TEST_WORKERS ?= 2

SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: run test run-packages test-packages

run-packages:
	$(Q)tools/install-packages $(BUILD_PACKAGES) $(RUN_PACKAGES)

test-packages:
	$(Q)tools/install-packages $(BUILD_PACKAGES) $(RUN_PACKAGES) $(TEST_PACKAGES)

run: run-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all >&2
	$(Q)tools/ptwake run --out $(B)/results $$([ -t 1 ] && echo --brief)

test: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) test-products
	$(Q)$(PYTEST) -n $(TEST_WORKERS) --dist loadfile $(addprefix tests/host/,unit command system)
