# The suspend suite's runs that are too long for `make test`.

.PHONY: test-safeguards test-soak

test-safeguards test-soak: test-%: test-packages
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) all
	$(Q)$(PYTEST) tests/long/test_$*.py
