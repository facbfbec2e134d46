# The suspend suite's runs that are too long for `make test`.

.PHONY: test-safeguards test-soak test-hibernation

test-safeguards test-soak test-hibernation: test-%: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)$(PYTEST) tests/long/test_$*.py

# Beside Linux. See docs/speed.md.
BENCHES += bench-suspend

.PHONY: bench-suspend
bench-suspend: linux-guest
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)PYTHONPATH=tools:tests $(PYTHON) -m linux.bench_suspend $(SUSPEND_FLAGS)
