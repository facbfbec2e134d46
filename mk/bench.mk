# `make bench`, which runs them all before it gives its status, and each benchmark by itself.

BENCHES := bench-futex bench-emulator bench-suspend
.PHONY: bench bench-futex bench-suspend

bench: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)$(MAKE) --no-print-directory --keep-going -j1 $(BENCHES)

bench-futex: BENCH_FLAGS = $(FUTEX_FLAGS)
bench-suspend: BENCH_FLAGS = $(SUSPEND_FLAGS)
bench-futex bench-suspend: bench-%: linux-guest
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)PYTHONPATH=tools:tests/host $(PYTHON) -m linux.bench_$* $(BENCH_FLAGS)
