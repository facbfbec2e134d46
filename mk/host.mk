# The targets that people type: run, test, lint and bench.
#
# Other parts add to the package lists and to BENCHES after this file is read, so those appear
# only in recipes. Building happens in a second make, which sees what was just installed.

RUN_PACKAGES += python3 qemu-system-x86 ovmf seabios mtools
TEST_PACKAGES += python3-pytest python3-pytest-xdist perl time strace libcmocka-dev \
	clang-format clang-tidy shellcheck flake8 mypy

# Debian's pytest belongs to Debian's Python, which need not be the first on the PATH.
PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -m pytest
TEST_WORKERS ?= 2

SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: run test lint bench run-packages test-packages

run-packages:
	$(Q)tools/install-packages $(BUILD_PACKAGES) $(RUN_PACKAGES)

test-packages:
	$(Q)tools/install-packages $(BUILD_PACKAGES) $(RUN_PACKAGES) $(TEST_PACKAGES)

run: run-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all >&2
	$(Q)tools/ptwake run

test: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) test-products
	$(Q)$(PYTEST) -n $(TEST_WORKERS) --dist loadfile tests/host tests/system

bench: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)for bench in $(BENCHES); do $(MAKE) --no-print-directory $$bench || exit; done

# Found without git, so that an unpacked archive lints too. Scripts are known by their first line.
LINT_FILES = $(shell find $(wildcard .ci boot kernel drivers mk tests tools) \
	-name __pycache__ -prune -o -type f -print)
scripts_of = $(shell awk 'FNR == 1 && /^$(HASH)!.*$1/ { print FILENAME } { nextfile }' $(LINT_FILES))
HASH := \#
LINT_C = $(filter %.c %.h,$(LINT_FILES))
LINT_SHELL = $(sort $(filter %.sh,$(LINT_FILES)) $(call scripts_of,sh$$))
LINT_PYTHON = $(sort $(filter %.py,$(LINT_FILES)) $(call scripts_of,python))
# Tests and their fixtures need no annotations; a module that they import does.
LINT_TYPED = $(foreach file,$(LINT_PYTHON),$(if $(filter test_% conftest.py,$(notdir $(file))),,$(file)))

LINTERS := lint-format lint-shell lint-flake8 lint-mypy
.PHONY: $(LINTERS)

lint: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync $(LINTERS) tidy

lint-format:
	$(Q)clang-format --dry-run --Werror $(LINT_C) </dev/null

lint-shell:
	$(Q)shellcheck $(LINT_SHELL)

lint-flake8:
	$(Q)flake8 $(LINT_PYTHON)

lint-mypy:
	$(Q)MYPYPATH=tools mypy --strict --scripts-are-modules --no-error-summary \
		--cache-dir $(B)/mypy $(LINT_TYPED)

# Too long for CI, or in need of more than it has.
.PHONY: test-lava test-long-log

test-lava: run-packages
	$(Q)tools/install-packages lava-dispatcher python3-pytest
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)$(PYTEST) -rP tests/long/test_lava.py

test-long-log: test-packages
	$(Q)$(PYTEST) -rP tests/long/test_long_log.py
