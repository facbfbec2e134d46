# `make bench`, and each benchmark by itself. The manual gives their methods and figures.

BENCHES := bench-futex bench-emulator bench-suspend
.PHONY: bench bench-futex bench-suspend

bench: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)for bench in $(BENCHES); do $(MAKE) --no-print-directory $$bench || exit; done

bench-futex: BENCH_FLAGS = $(FUTEX_FLAGS)
bench-suspend: BENCH_FLAGS = $(SUSPEND_FLAGS)
bench-futex bench-suspend: bench-%: linux-guest
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)PYTHONPATH=tools:tests/host $(PYTHON) -m linux.bench_$* $(BENCH_FLAGS)
