# `make lint`.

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

LINTERS := lint-format lint-layers lint-shell lint-flake8 lint-mypy
.PHONY: lint $(LINTERS)

lint: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync $(LINTERS) tidy

lint-format:
	$(Q)clang-format --dry-run --Werror $(LINT_C) </dev/null

lint-layers:
	$(Q)tools/check-layers $(LINT_C) $(filter %.asm %.inc,$(LINT_FILES))

lint-shell:
	$(Q)shellcheck $(LINT_SHELL)

lint-flake8:
	$(Q)flake8 $(LINT_PYTHON)

lint-mypy:
	$(Q)MYPYPATH=tools mypy --strict --scripts-are-modules --no-error-summary \
		--cache-dir $(B)/mypy $(LINT_TYPED)
