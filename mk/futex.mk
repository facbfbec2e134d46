# The futex benchmarks beside Linux's. See docs/benchmarks.md.

BENCHES += bench-futex
$(call unit_test,spread,tests/bench/spread.c,-lm)

.PHONY: bench-futex
bench-futex: linux-guest
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)PYTHONPATH=tools:tests $(PYTHON) -m linux.bench_futex $(FUTEX_FLAGS)
